// All that CPython can reach: clocks, random bytes, a few streams, files in memory and the side
// modules of its wheels. The module is Pyodide's build, but Pyodide's JavaScript, with its bridge
// to Node, is never loaded. Names, error numbers and structures are Emscripten's.

import { randomFillSync } from "node:crypto";

import { GuestMemory } from "./guest_memory.mjs";
import { PythonFiles } from "./python_files.mjs";
import { Linker } from "./python_linker.mjs";

export const WASM_PAGE_BYTES = 65536;
const ENOSYS = 52;
const STACK_BYTES = 1 << 20;
const ENVIRONMENT = ["PYTHONHOME=/", "PYTHONUTF8=1", "PYTHONUNBUFFERED=1", "LANG=C.UTF-8"];

/**
 * @typedef {object} Exports
 * @property {WebAssembly.Memory} memory
 * @property {WebAssembly.Table} __indirect_function_table
 * @property {(size: number) => number} malloc
 * @property {(source: number) => number} PyRun_SimpleString
 *
 * @typedef {Record<string, (...parameters: any[]) => unknown>} Imports
 */

export class PythonSystem {
  /** @type {GuestMemory} */
  memory = new GuestMemory(() => this.exports.memory);
  files = new PythonFiles(this.memory);
  /** How often it has asked for random bytes. */
  draws = 0;
  #memoryBytes;
  /** @type {Imports} */
  #offered;

  /**
   * @param {WebAssembly.Module} module
   * @param {number} memoryBytes The most that its memory may grow to.
   * @param {import("./python_linker.mjs").Natives} [natives]
   */
  constructor(module, memoryBytes, natives) {
    this.#memoryBytes = memoryBytes;
    /** @type {Linker} */
    this.linker = new Linker(this, natives);
    this.#offered = {
      ...this.#process(),
      ...this.#clocks(),
      ...this.files.imports(),
      ...this.linker.imports(),
    };
    /** @type {WebAssembly.Imports} */
    const imports = {};
    for (const { module: group, name, kind } of WebAssembly.Module.imports(module)) {
      (imports[group] ??= {})[name] =
        kind === "global"
          ? new WebAssembly.Global({ value: "i32", mutable: true })
          : this.offer(name);
    }
    this.exports = /** @type {Exports & Record<string, any>} */ (
      new WebAssembly.Instance(module, imports).exports
    );
  }

  /** What Wasm gets for a function that it imports. @param {string} name */
  offer(name) {
    return Object.hasOwn(this.#offered, name) ? this.#offered[name] : refusal(name);
  }

  /**
   * Moves the top of C's stack down. Pyodide gives it 10 MB, far more than programs use,
   * and every byte of the memory is rewritten after each call.
   */
  shrinkStack() {
    this.exports.emscripten_stack_init();
    const bottom = this.exports.emscripten_stack_get_end();
    const top = bottom + STACK_BYTES;
    this.exports.emscripten_stack_set_limits(top, bottom);
    this.exports._emscripten_stack_restore(top);
    return { bottom, top };
  }

  /** Runs statements in `__main__`. False if they raised. @param {string} source */
  execute(source) {
    return this.exports.PyRun_SimpleString(this.newText(source)) === 0;
  }

  /** A C string that is never freed. @param {string} text */
  newText(text) {
    const address = this.exports.malloc(Buffer.byteLength(text) + 1);
    if (address === 0) throw new Error("it has no memory left");
    this.memory.putText(address, text);
    return address;
  }

  /** @param {number} bytes */
  growTo(bytes) {
    const { memory } = this.exports;
    memory.grow(Math.ceil((bytes - memory.buffer.byteLength) / WASM_PAGE_BYTES));
  }

  /** @returns {Imports} */
  #process() {
    /** @param {number} status */
    const exit = (status) => {
      throw new Error(`it exited with status ${status}`);
    };
    /** @type {Function[]} */
    const functions = [];
    return {
      exit,
      proc_exit: exit,
      _abort_js: () => {
        throw new Error("it aborted");
      },
      environ_sizes_get: (count, size) => {
        this.memory.put32(count, ENVIRONMENT.length);
        return this.memory.put32(size, ENVIRONMENT.join("\0").length + 1);
      },
      environ_get: (pointers, text) => {
        ENVIRONMENT.forEach((entry, index) => {
          this.memory.put32(pointers + 4 * index, text);
          text += this.memory.putText(text, entry);
        });
        return 0;
      },
      random_get: (address, size) => {
        this.draws += 1;
        randomFillSync(this.memory.bytes(address, size));
        return 0;
      },
      emscripten_get_heap_max: () => 2 ** 31 - WASM_PAGE_BYTES,
      emscripten_resize_heap: (size) => this.#grow(size >>> 0),
      _emscripten_get_progname: (address) => this.memory.putText(address, "python"),
      _emscripten_system: () => -ENOSYS,
      // CPython calls C functions through here, since JavaScript forgives a wrong argument count.
      _PyEM_TrampolineCall_JS: (index, a, b, c) =>
        (functions[index] ??= this.exports.__indirect_function_table.get(index))(a, b, c),
      ...always(null, "__hiwire_deduplicate_new", "Jsv_GetError_import", "_maybe_poll_async"),
      ...always(0, "_Py_emscripten_runtime", "_Py_CheckEmscriptenSignals_Helper"),
      ...always(
        0,
        "__syscall_getuid32_js",
        "__syscall_umask_js",
        "emscripten_set_up_async_input_device_js",
      ),
    };
  }

  /** Grows by a fifth more than is needed, if that is allowed. @param {number} needed */
  #grow(needed) {
    const size = [needed * 1.2, needed].find((bytes) => bytes <= this.#memoryBytes);
    if (size === undefined) return false;
    this.growTo(size);
    return true;
  }

  /** The local time zone is UTC. @returns {Imports} */
  #clocks() {
    /** Fills a `struct tm`. @param {bigint} seconds @param {number} address */
    const split = (seconds, address) => {
      const date = new Date(Number(seconds) * 1000);
      const newYear = new Date(date).setUTCMonth(0, 1);
      const time = [date.getUTCSeconds(), date.getUTCMinutes(), date.getUTCHours()];
      const day = [date.getUTCDate(), date.getUTCMonth(), date.getUTCFullYear() - 1900];
      const dayOfYear = (date.getTime() - newYear) / 86_400_000;
      this.memory.put32(address, ...time, ...day, date.getUTCDay(), dayOfYear, 0, 0);
      return Number.isNaN(date.getTime());
    };
    /** @param {number} address */
    const join = (address) => {
      const [second, minute, hour, day, month, year] = new Int32Array(
        this.exports.memory.buffer,
        address,
        6,
      );
      const midnight = new Date(0).setUTCFullYear(year + 1900, month, day) / 1000;
      const seconds = BigInt(
        Number.isNaN(midnight) ? -1 : midnight + (hour * 60 + minute) * 60 + second,
      );
      split(seconds, address);
      return seconds;
    };
    return {
      clock_time_get: (clock, _precision, address) =>
        this.memory.put64(
          address,
          (performance.now() + (clock === 0 ? performance.timeOrigin : 0)) * 1e6,
        ),
      clock_res_get: (_clock, address) => this.memory.put64(address, 1000),
      emscripten_date_now: Date.now,
      emscripten_get_now: () => performance.now(),
      _tzset_js: (offset, daylight, name, summerName) => {
        for (const address of [offset, daylight]) this.memory.put32(address, 0);
        for (const address of [name, summerName]) this.memory.putText(address, "UTC");
      },
      _gmtime_js: split,
      _localtime_js: split,
      _timegm_js: join,
      _mktime_js: join,
    };
  }
}

/** @param {unknown} result @param {string[]} names @returns {Imports} */
function always(result, ...names) {
  return Object.fromEntries(names.map((name) => [name, () => result]));
}

/** A system call fails, and anything else ends the program. @param {string} name */
function refusal(name) {
  if (name.startsWith("__syscall_")) return () => -ENOSYS;
  return () => {
    throw new Error(`it needed ${name}, which is not available here`);
  };
}
