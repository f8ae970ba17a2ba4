// dlopen and dlsym, for the Wasm side modules of installed wheels. A module gets the interpreter's
// exports and imports and nothing more: the JavaScript that one may carry is never run.

import { posix } from "node:path";

// Before the names under which a module exports its mutable globals.
export const GLOBAL_PREFIX = "global:";
// Where Emscripten's `struct dso` has its path.
const PATH_OFFSET = 36;

/**
 * @typedef {object} Layout What a side module needs, from assemble/wasm_edit.mjs.
 * @property {number} memoryBytes
 * @property {number} alignment
 * @property {number} tableSize
 * @property {string[]} needed The file names of other side modules.
 * @property {Record<string, number>} slots Where in its part of the table its exports are.
 *
 * @typedef {object} Natives The side modules that may be loaded.
 * @property {string[]} paths
 * @property {(path: string) => Layout & { module: WebAssembly.Module }} open
 * @property {() => Record<string, number>} interpreterSlots Where in the table its exports are.
 *
 * @typedef {object} Linked An instance, and where it lies.
 * @property {Record<string, any>} exports
 * @property {number} memoryBase
 * @property {Map<string, number>} addresses Of those of its functions that are in the table.
 * @property {Linked[]} needed
 *
 * @typedef {Record<string, number>} Placements The memory base of each path, in order of loading.
 */

export class Linker {
  /** Whether it has begun to load a module that its image does not have. */
  hasLoaded = false;
  /** @type {Map<string, Linked>} */
  #linked = new Map();
  /** @type {Linked | undefined} */
  #interpreter;
  /** The globals that hold the addresses of imported symbols. @type {WebAssembly.Global[]} */
  #offsets = [];
  #system;
  #natives;

  /** @param {import("./python_system.mjs").PythonSystem} system @param {Natives} [natives] */
  constructor(system, natives) {
    this.#system = system;
    this.#natives = natives;
  }

  /** @returns {Placements} */
  placements() {
    return Object.fromEntries(
      [...this.#linked].map(([path, { memoryBase }]) => [path, memoryBase]),
    );
  }

  /** Links the modules of an image as they were, and leaves the memory to it. @param {Placements} placements */
  restore(placements) {
    for (const [path, memoryBase] of Object.entries(placements)) this.#load(path, memoryBase);
  }

  /** All that Wasm can change outside its memory. @returns {WebAssembly.Global[]} */
  globals() {
    return [this.#system, ...this.#linked.values()]
      .flatMap(({ exports }) => Object.entries(exports))
      .flatMap(([name, global]) => (name.startsWith(GLOBAL_PREFIX) ? [global] : []))
      .concat(this.#offsets);
  }

  /** @returns {import("./python_system.mjs").Imports} */
  imports() {
    /** @param {number} handle */
    const pathOf = (handle) => this.#system.memory.text(handle + PATH_OFFSET);
    return {
      _dlopen_js: (handle) => {
        const path = pathOf(handle);
        if (!this.#natives?.paths.includes(path)) {
          return this.#fail(`${path}: only the WebAssembly modules of installed wheels are loaded`);
        }
        try {
          this.#load(path);
          return 1;
        } catch (error) {
          if (!(error instanceof WebAssembly.LinkError)) throw error;
          return this.#fail(`${path}: ${error.message}`);
        }
      },
      _dlsym_js: (handle, symbol) => {
        const name = this.#system.memory.text(symbol);
        const address = this.#linked.get(pathOf(handle))?.addresses.get(name);
        return address ?? this.#fail(`there is no symbol ${name}`);
      },
    };
  }

  /** Sets dlerror's text. @param {string} message */
  #fail(message) {
    this.#system.exports.__dl_seterr(this.#system.newText(message.replaceAll("%", "%%")), 0);
    return 0;
  }

  /** @param {string} path @param {number} [restoredBase] @returns {Linked} */
  #load(path, restoredBase) {
    const known = this.#linked.get(path);
    if (known) return known;
    this.hasLoaded ||= restoredBase === undefined;
    const natives = /** @type {Natives} */ (this.#natives);
    const { module, ...layout } = natives.open(path);
    const needed = layout.needed.map((name) => {
      const found = natives.paths.find((other) => posix.basename(other) === posix.basename(name));
      if (!found) throw new WebAssembly.LinkError(`it needs ${name}, which no wheel has`);
      return this.#load(found);
    });
    this.#interpreter ??= {
      exports: this.#system.exports,
      memoryBase: 0,
      addresses: new Map(Object.entries(natives.interpreterSlots())),
      needed: [],
    };
    const memoryBase = restoredBase ?? this.#allocate(layout);
    const tableBase = this.#system.exports.__indirect_function_table.grow(layout.tableSize);
    const slots = Object.entries(layout.slots);
    const addresses = new Map(slots.map(([name, slot]) => [name, tableBase + slot]));
    /** @type {Linked} */
    const linked = { exports: {}, memoryBase, addresses, needed };
    this.#instantiate(module, linked, tableBase, this.#interpreter);
    this.#linked.set(path, linked);
    if (restoredBase === undefined) {
      linked.exports.__wasm_apply_data_relocs?.();
      linked.exports.__wasm_call_ctors?.();
    }
    return linked;
  }

  /** @param {Layout} layout */
  #allocate({ memoryBytes, alignment }) {
    const address = this.#system.exports.calloc(memoryBytes + alignment, 1) >>> 0;
    if (address === 0) throw new WebAssembly.LinkError("there is no memory left for it");
    return Math.ceil(address / alignment) * alignment;
  }

  /**
   * @param {WebAssembly.Module} module @param {Linked} linked @param {number} tableBase
   * @param {Linked} interpreter
   */
  #instantiate(module, linked, tableBase, interpreter) {
    const visible = [interpreter, ...withNeeded(linked)];
    /** Its own exports are there only once it is instantiated. @param {string} name */
    const late = (name) => {
      /** @type {Function | undefined} */
      let target;
      return (/** @type {unknown[]} */ ...parameters) =>
        (target ??= linked.exports[name] ?? this.#system.offer(name))(...parameters);
    };
    /** @type {Record<string, Record<string, any>>} */
    const imports = { env: { __memory_base: linked.memoryBase, __table_base: tableBase } };
    /** @type {[string, WebAssembly.Global][]} */
    const offsets = [];
    for (const { module: group, name } of WebAssembly.Module.imports(module)) {
      const members = (imports[group] ??= {});
      if (group.startsWith("GOT.")) {
        members[name] = new WebAssembly.Global({ value: "i32", mutable: true });
        offsets.push([name, members[name]]);
      } else {
        members[name] ??= ownerOf(name, visible)?.exports[name] ?? late(name);
      }
    }
    linked.exports = new WebAssembly.Instance(module, imports).exports;
    // As in Emscripten, an address is that of the first definition in any module. numpy's modules
    // share their floating-point flags that way.
    const all = [interpreter, ...this.#linked.values(), linked];
    for (const [name, global] of offsets) {
      // A weak symbol may be missing, and is then null.
      const owner = ownerOf(name, all);
      global.value = owner ? this.#addressOf(owner, name) : 0;
      this.#offsets.push(global);
    }
    // So that dlsym never changes the table.
    for (const name of Object.keys(linked.exports)) {
      if (/^Py(Init|ModExport)/.test(name)) this.#addressOf(linked, name);
    }
  }

  /** A function has one place in the table, since C compares pointers. @param {Linked} owner @param {string} name */
  #addressOf(owner, name) {
    const value = owner.exports[name];
    if (typeof value !== "function") return owner.memoryBase + value.value;
    if (!owner.addresses.has(name)) {
      owner.addresses.set(name, this.#system.exports.__indirect_function_table.grow(1, value));
    }
    return owner.addresses.get(name);
  }
}

/** @param {Linked} linked @returns {Linked[]} */
function withNeeded(linked) {
  return [linked, ...linked.needed.flatMap(withNeeded)];
}

/** @param {string} name @param {Linked[]} scope */
function ownerOf(name, scope) {
  return scope.find(({ exports }) => Object.hasOwn(exports, name));
}
