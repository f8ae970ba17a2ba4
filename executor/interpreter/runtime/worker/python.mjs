import { openSync, readFileSync } from "node:fs";

import { describeTrap } from "./call.mjs";
import { Image } from "./image.mjs";
import { PythonSystem } from "./python_system.mjs";

// Where CPython looks for its library.
export const LIBRARY_PATH = "/lib/python314.zip";
// Before the names under which the module exports its mutable globals.
export const GLOBAL_PREFIX = "global:";

// The descriptors of guest/python/_host.py.
const [STDOUT, STDERR, QUESTION, SLEEP, FAILURE] = [1, 2, 3, 4, 5];

/**
 * CPython as it stood when the build had started it and imported the common modules.
 * @param {URL} folder @param {import("./call.mjs").Limits} limits
 * @returns {Promise<import("./call.mjs").Engine>}
 */
export async function startPython(folder, limits) {
  /** @param {string} name */
  const read = (name) => readFileSync(new URL(name, folder));
  const module = new WebAssembly.Module(read("python.wasm"));
  const layout = JSON.parse(read("memory.json").toString());
  const image = new Image(layout.size, layout.spans, read("memory.bin"));
  const archives = new Map([[LIBRARY_PATH, openSync(new URL("library.zip", folder), "r")]]);

  /** @type {Exchange} */
  let exchange;
  const newSystem = () =>
    new PythonSystem(module, {
      archives,
      read: (into) => exchange.read(into),
      write: (descriptor, bytes) => exchange.write(descriptor, bytes),
      allowMemory: (bytes) => bytes <= limits.memoryMb * 2 ** 20,
    });
  let system = newSystem();
  let trapped = false;
  system.shrinkStack();
  const globals = Object.entries(system.exports)
    .filter(([name]) => name.startsWith(GLOBAL_PREFIX))
    .map(([name, { value }]) => ({ name, value }));

  async function reset() {
    if (trapped || !image.fits(system.exports.memory)) {
      system = newSystem();
      trapped = false;
      globalThis.gc?.();
    }
    image.overwrite(system.exports.memory);
    for (const { name, value } of globals) system.exports[name].value = value;
    system.closeFiles();
  }

  /** @param {import("./call.mjs").Call} call */
  async function run(call) {
    exchange = new Exchange(call);
    try {
      if (!system.execute("run()")) exchange.failure ??= "the program broke its interpreter";
    } catch (trap) {
      trapped = true;
      return describeTrap(trap);
    }
    return exchange.failure === "MemoryError" ? call.memoryError() : exchange.failure;
  }

  await reset();
  const warmUp = "import json, re\njson.dumps(sorted(re.findall('[a-z]', f'a{2**70}{0.5:.1f}')))";
  return { run, reset, warmUp };
}

/** Serves the descriptors of one program. What it reads first is its job. */
class Exchange {
  /** @type {string | null} */
  failure = null;
  #call;
  /** @type {Buffer} */
  #unread;

  /** @param {import("./call.mjs").Call} call */
  constructor(call) {
    this.#call = call;
    this.#unread = Buffer.from(JSON.stringify(call.job));
  }

  /** @param {Buffer} into */
  read(into) {
    const size = this.#unread.copy(into);
    this.#unread = this.#unread.subarray(size);
    return size;
  }

  /** @param {number} descriptor @param {Buffer} bytes */
  write(descriptor, bytes) {
    if (descriptor === STDOUT) this.#call.print("stdout", bytes);
    if (descriptor === STDERR) this.#call.print("stderr", bytes);
    if (descriptor === QUESTION) this.#unread = this.#call.ask(bytes);
    if (descriptor === SLEEP) this.#call.sleep(Number(bytes.toString("latin1", 0, 32)));
    if (descriptor === FAILURE) this.failure = bytes.toString("utf8", 0, 1 << 16);
  }
}
