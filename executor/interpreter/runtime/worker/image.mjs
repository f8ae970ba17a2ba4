const PAGE_BYTES = 4096;
const BLANK_PAGE = Buffer.alloc(PAGE_BYTES);

/** A copy of every byte of a Wasm memory. Blank pages take no room. */
export class Image {
  /**
   * @param {number} size Of the memory.
   * @param {{ start: number, end: number }[]} spans The parts that are not blank, in order.
   * @param {Buffer} bytes Their content, joined.
   */
  constructor(size, spans, bytes) {
    this.size = size;
    this.spans = spans;
    this.bytes = bytes;
  }

  /** @param {WebAssembly.Memory} memory */
  static of(memory) {
    const all = Buffer.from(memory.buffer);
    /** @type {Image["spans"]} */
    const spans = [];
    for (let start = 0; start < all.length; start += PAGE_BYTES) {
      const end = start + PAGE_BYTES;
      if (BLANK_PAGE.equals(all.subarray(start, end))) continue;
      const last = spans.at(-1);
      if (last?.end === start) last.end = end;
      else spans.push({ start, end });
    }
    const bytes = Buffer.concat(spans.map(({ start, end }) => all.subarray(start, end)));
    return new Image(all.length, spans, bytes);
  }

  /** A memory cannot shrink, so one that has grown needs a new instance. @param {WebAssembly.Memory} memory */
  fits(memory) {
    return memory.buffer.byteLength === this.size;
  }

  /** @param {WebAssembly.Memory} memory */
  overwrite(memory) {
    const all = Buffer.from(memory.buffer);
    let read = 0;
    let written = 0;
    for (const { start, end } of this.spans) {
      all.fill(0, written, start);
      read += this.bytes.copy(all, start, read, read + end - start);
      written = end;
    }
    all.fill(0, written);
  }
}
