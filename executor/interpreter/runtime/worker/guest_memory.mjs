/** A Wasm memory, read and written as C does. What writes gives 0, a system call's success. */
export class GuestMemory {
  #memory;

  /** @param {() => WebAssembly.Memory} memory An instance's imports are made before it is. */
  constructor(memory) {
    this.#memory = memory;
  }

  /** Valid until the memory grows. @param {number} address @param {number} [size] */
  bytes(address, size) {
    return Buffer.from(this.#memory().buffer, address >>> 0, size && size >>> 0);
  }

  /** @param {number} address */
  text(address) {
    const rest = this.bytes(address);
    return rest.toString("utf8", 0, rest.indexOf(0));
  }

  /** @param {number} address @param {number[]} values */
  put32(address, ...values) {
    const bytes = this.bytes(address, 4 * values.length);
    values.forEach((value, index) => bytes.writeInt32LE(value | 0, 4 * index));
    return 0;
  }

  /** @param {number} address @param {number} value */
  put64(address, value) {
    this.bytes(address, 8).writeBigInt64LE(BigInt(Math.round(value)));
    return 0;
  }

  /** Gives its size, with the zero that ends it. @param {number} address @param {string} text */
  putText(address, text) {
    return this.bytes(address).write(`${text}\0`);
  }
}
