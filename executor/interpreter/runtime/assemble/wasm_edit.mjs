// Edits the sections of a Wasm module, as the specification's binary format lays them out.

const [MEMORY, GLOBAL, EXPORT, DATA, DATA_COUNT] = [5, 6, 7, 11, 12];
const HEADER_BYTES = 8;
const GLOBAL_KIND = 3;
const END = 0x0b;

class Reader {
  /** @param {Buffer} bytes */
  constructor(bytes) {
    this.rest = bytes;
  }

  /** @param {number} size */
  take(size) {
    const taken = this.rest.subarray(0, size);
    this.rest = this.rest.subarray(size);
    return taken;
  }

  /** An unsigned LEB128. */
  number() {
    const digits = this.take(this.rest.findIndex((byte) => byte < 0x80) + 1);
    return digits.reduceRight((value, digit) => value * 0x80 + (digit & 0x7f), 0);
  }

  /** @template T @param {() => T} readItem */
  list(readItem) {
    return Array.from({ length: this.number() }, readItem);
  }
}

/** @param {number} value @returns {Buffer} */
function number(value) {
  if (value < 0x80) return Buffer.of(value);
  return Buffer.concat([Buffer.of(0x80 | (value & 0x7f)), number(value >>> 7)]);
}

/** @param {Buffer} bytes */
const sized = (bytes) => Buffer.concat([number(bytes.length), bytes]);

/** The indices of the mutable ones. @param {Reader} section @param {number} imported */
function mutableGlobals(section, imported) {
  const mutable = section.list(() => {
    const [, isMutable] = section.take(3);
    section.number();
    if (section.take(1)[0] !== END) throw new Error("a global's value is not one constant");
    return isMutable === 1;
  });
  return mutable.flatMap((isMutable, index) => (isMutable ? [imported + index] : []));
}

/**
 * The module, made to start from an image of its memory: it has that size and no data of its own,
 * and exports only `keep` and every mutable global, so that all its state can be put back.
 * @param {Buffer} wasm
 * @param {{ memoryBytes: number, keep: string[], globalPrefix: string }} options
 */
export function forImage(wasm, { memoryBytes, keep, globalPrefix }) {
  const imports = WebAssembly.Module.imports(new WebAssembly.Module(new Uint8Array(wasm)));
  const module = new Reader(wasm);
  const output = [module.take(HEADER_BYTES)];
  /** @type {number[]} */
  let globals = [];
  while (module.rest.length > 0) {
    const id = module.number();
    let content = module.take(module.number());
    const section = new Reader(content);
    if (id === MEMORY) {
      content = Buffer.concat([Buffer.of(1, 0), number(memoryBytes >>> 16)]);
    } else if (id === GLOBAL) {
      globals = mutableGlobals(section, imports.filter(({ kind }) => kind === "global").length);
    } else if (id === EXPORT) {
      const exports = section
        .list(() => ({
          name: section.take(section.number()).toString(),
          kind: section.number(),
          index: section.number(),
        }))
        .filter(({ name }) => keep.includes(name))
        .concat(globals.map((index) => ({ name: globalPrefix + index, kind: GLOBAL_KIND, index })));
      content = Buffer.concat([
        number(exports.length),
        ...exports.flatMap(({ name, kind, index }) => [
          sized(Buffer.from(name)),
          number(kind),
          number(index),
        ]),
      ]);
    }
    if (id !== DATA && id !== DATA_COUNT) output.push(number(id), sized(content));
  }
  return Buffer.concat(output);
}
