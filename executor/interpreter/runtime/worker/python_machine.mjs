import { PythonSystem } from "./python_system.mjs";

/** An instance of CPython that can be put back to its start. */
export class PythonMachine {
  #image;
  #globals;

  /**
   * @param {import("./python_installation.mjs").Installation} installation
   * @param {import("./python_installation.mjs").Start} start
   * @param {number} memoryBytes The most that its memory may grow to.
   */
  constructor({ module, natives }, { image, placements }, memoryBytes) {
    this.system = new PythonSystem(module, memoryBytes, natives);
    const { linker } = this.system;
    this.system.shrinkStack();
    this.system.growTo(image.size);
    linker.restore(placements);
    this.#image = image;
    this.#globals = linker.globals().map((global) => ({ global, value: global.value }));
    this.rewind();
  }

  /** False if it takes a new instance: neither memory nor table can shrink. Only the linker writes to the table. */
  rewind() {
    const { exports, linker } = this.system;
    if (!this.#image.fits(exports.memory) || linker.hasLoaded) return false;
    this.#image.overwrite(exports.memory);
    for (const { global, value } of this.#globals) global.value = value;
    return true;
  }
}
