// All that CPython can reach: clocks, random bytes, a few streams and read-only archives. The
// module is Pyodide's build, but Pyodide's JavaScript, with its bridge to Node, is never loaded.
// Names, error numbers and structures are Emscripten's.

import { randomFillSync } from "node:crypto";
import { fstatSync, readSync } from "node:fs";

const [EBADF, EINVAL, EMFILE, ENOENT, ENOSYS, ENOTTY, EROFS, ESPIPE] = [
  8, 28, 33, 44, 52, 59, 69, 70,
];
const STACK_BYTES = 1 << 20;
const FIRST_FILE = 8;
const MAX_OPEN_FILES = 32;
const WASM_PAGE_BYTES = 65536;
const ENVIRONMENT = ["PYTHONHOME=/", "PYTHONUTF8=1", "PYTHONUNBUFFERED=1", "LANG=C.UTF-8"];

/**
 * @typedef {object} Surroundings
 * @property {Map<string, number>} archives Node's descriptor for each path that the guest sees.
 * @property {(descriptor: number, bytes: Buffer) => void} write To a descriptor that is no file.
 * @property {(into: Buffer) => number} read From one.
 * @property {(bytes: number) => boolean} allowMemory Whether the memory may grow to this size.
 *
 * @typedef {object} Exports
 * @property {WebAssembly.Memory} memory
 * @property {WebAssembly.Table} __indirect_function_table
 * @property {(size: number) => number} malloc
 * @property {(source: number) => number} PyRun_SimpleString
 *
 * @typedef {Record<string, (...parameters: any[]) => unknown>} Imports
 */

export class PythonSystem {
  /** @type {Map<number, { archive: number, position: number }>} */
  #files = new Map();
  #surroundings;

  /** @param {WebAssembly.Module} module @param {Surroundings} surroundings */
  constructor(module, surroundings) {
    this.#surroundings = surroundings;
    /** @type {Imports} */
    const offered = { ...this.#process(), ...this.#clocks(), ...this.#paths(), ...this.#streams() };
    /** @type {WebAssembly.Imports} */
    const imports = {};
    for (const { module: group, name, kind } of WebAssembly.Module.imports(module)) {
      (imports[group] ??= {})[name] =
        kind === "global"
          ? new WebAssembly.Global({ value: "i32", mutable: true })
          : (offered[name] ?? refusal(name));
    }
    this.exports = /** @type {Exports & Record<string, any>} */ (
      new WebAssembly.Instance(module, imports).exports
    );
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
    const bytes = Buffer.from(`${source}\0`);
    const address = this.exports.malloc(bytes.length);
    bytes.copy(this.#bytes(address, bytes.length));
    return this.exports.PyRun_SimpleString(address) === 0;
  }

  closeFiles() {
    this.#files.clear();
  }

  /** @param {number} address @param {number} [size] */
  #bytes(address, size) {
    return Buffer.from(this.exports.memory.buffer, address >>> 0, size && size >>> 0);
  }

  /** @param {number} address */
  #text(address) {
    const rest = this.#bytes(address);
    return rest.toString("utf8", 0, rest.indexOf(0));
  }

  /** @param {number} address @param {number[]} values */
  #put32(address, ...values) {
    values.forEach((value, index) => this.#bytes(address, 64).writeInt32LE(value, 4 * index));
    return 0;
  }

  /** @param {number} address @param {number} value */
  #put64(address, value) {
    this.#bytes(address, 8).writeBigInt64LE(BigInt(Math.round(value)));
    return 0;
  }

  /** @param {number} address @param {string} text */
  #putText(address, text) {
    return this.#bytes(address).write(`${text}\0`);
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
        this.#put32(count, ENVIRONMENT.length);
        return this.#put32(size, ENVIRONMENT.join("\0").length + 1);
      },
      environ_get: (pointers, text) => {
        ENVIRONMENT.forEach((entry, index) => {
          this.#put32(pointers + 4 * index, text);
          text += this.#putText(text, entry);
        });
        return 0;
      },
      random_get: (address, size) => {
        randomFillSync(this.#bytes(address, size));
        return 0;
      },
      emscripten_get_heap_max: () => 2 ** 31 - WASM_PAGE_BYTES,
      emscripten_resize_heap: (size) => this.#grow(size >>> 0),
      _emscripten_get_progname: (address) => this.#putText(address, "python"),
      _emscripten_system: () => -ENOSYS,
      // CPython calls C functions through here, since JavaScript forgives a wrong argument count.
      _PyEM_TrampolineCall_JS: (index, a, b, c) =>
        (functions[index] ??= this.exports.__indirect_function_table.get(index))(a, b, c),
      ...always(null, "__hiwire_deduplicate_new", "Jsv_GetError_import", "_maybe_poll_async"),
      ...always(0, "_Py_emscripten_runtime", "_Py_CheckEmscriptenSignals_Helper"),
      ...always(0, "__syscall_getuid32_js", "emscripten_set_up_async_input_device_js"),
    };
  }

  /** Grows by a fifth more than is needed, if that is allowed. @param {number} needed */
  #grow(needed) {
    const { memory } = this.exports;
    const size = [needed * 1.2, needed].find(this.#surroundings.allowMemory);
    if (size === undefined) return false;
    memory.grow(Math.ceil((size - memory.buffer.byteLength) / WASM_PAGE_BYTES));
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
      this.#put32(address, ...time, ...day, date.getUTCDay(), dayOfYear, 0, 0);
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
        this.#put64(
          address,
          (performance.now() + (clock === 0 ? performance.timeOrigin : 0)) * 1e6,
        ),
      clock_res_get: (_clock, address) => this.#put64(address, 1000),
      emscripten_date_now: Date.now,
      emscripten_get_now: () => performance.now(),
      _tzset_js: (offset, daylight, name, summerName) => {
        for (const address of [offset, daylight]) this.#put32(address, 0);
        for (const address of [name, summerName]) this.#putText(address, "UTC");
      },
      _gmtime_js: split,
      _localtime_js: split,
      _timegm_js: join,
      _mktime_js: join,
    };
  }

  /** @returns {Imports} */
  #paths() {
    /** @param {number} path */
    const find = (path) => this.#surroundings.archives.get(this.#text(path));
    /** @param {number} path @param {number} address */
    const stat = (path, address) => {
      const archive = find(path);
      return archive === undefined ? -ENOENT : this.#stat(address, archive);
    };
    return {
      __syscall_openat: (_folder, path, flags) => {
        const archive = find(path);
        if ((flags & 3) !== 0) return -EROFS;
        if (archive === undefined) return -ENOENT;
        let descriptor = FIRST_FILE;
        while (this.#files.has(descriptor)) descriptor += 1;
        if (descriptor >= FIRST_FILE + MAX_OPEN_FILES) return -EMFILE;
        this.#files.set(descriptor, { archive, position: 0 });
        return descriptor;
      },
      __syscall_stat64: stat,
      __syscall_lstat64: stat,
      __syscall_newfstatat: (_folder, path, address) => stat(path, address),
      __syscall_fstat64: (descriptor, address) =>
        descriptor < FIRST_FILE || this.#files.has(descriptor)
          ? this.#stat(address, this.#files.get(descriptor)?.archive)
          : -EBADF,
      __syscall_getcwd: (address) => this.#putText(address, "/"),
      ...always(-ENOENT, "__syscall_readlinkat", "__syscall_faccessat"),
    };
  }

  /** Fills a `struct stat`, for a pipe if there is no archive. @param {number} address @param {number} [archive] */
  #stat(address, archive) {
    this.#bytes(address, 96).fill(0);
    this.#put32(address + 4, archive === undefined ? 0o010600 : 0o100444, 1);
    this.#put64(address + 24, archive === undefined ? 0 : fstatSync(archive).size);
    return this.#put32(address + 32, 4096);
  }

  /** @returns {Imports} */
  #streams() {
    return {
      fd_read: (descriptor, vectors, count, total) =>
        this.#transfer(vectors, count, total, (into) => {
          const file = this.#files.get(descriptor);
          if (!file) return descriptor === 0 ? 0 : this.#surroundings.read(into);
          const size = readSync(file.archive, into, 0, into.length, file.position);
          file.position += size;
          return size;
        }),
      fd_write: (descriptor, vectors, count, total) => {
        if (descriptor === 0 || descriptor >= FIRST_FILE) return EBADF;
        return this.#transfer(vectors, count, total, (bytes) => {
          this.#surroundings.write(descriptor, bytes);
          return bytes.length;
        });
      },
      fd_seek: (descriptor, offset, whence, address) => {
        const file = this.#files.get(descriptor);
        if (!file) return ESPIPE;
        const position = [0, file.position, fstatSync(file.archive).size][whence] + Number(offset);
        if (!Number.isSafeInteger(position) || position < 0) return EINVAL;
        file.position = position;
        return this.#put64(address, position);
      },
      fd_close: (descriptor) => {
        this.#files.delete(descriptor);
        return 0;
      },
      fd_fdstat_get: (_descriptor, address) => this.#put32(address, 0, 0, 0, 0, 0, 0),
      ...always(0, "__syscall_fcntl64", "_try_fcntl64"),
      ...always(-ENOTTY, "__syscall_ioctl"),
    };
  }

  /**
   * Moves bytes for each `struct iovec` until one falls short, and stores how many.
   * @param {number} vectors @param {number} count @param {number} total
   * @param {(bytes: Buffer) => number} move
   */
  #transfer(vectors, count, total, move) {
    const list = this.#bytes(vectors, 8 * count);
    let moved = 0;
    for (let at = 0; at < list.length; at += 8) {
      const wanted = list.readUInt32LE(at + 4);
      const size = wanted === 0 ? 0 : move(this.#bytes(list.readUInt32LE(at), wanted));
      moved += size;
      if (size < wanted) break;
    }
    return this.#put32(total, moved);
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
