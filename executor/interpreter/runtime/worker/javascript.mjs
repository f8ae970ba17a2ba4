import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { EvalFlags, JSException, MAX_STACK_SIZE, QuickJS } from "quickjs-wasi";

import { describeTrap } from "./call.mjs";
import { Image } from "./image.mjs";
import { answerFileCall } from "./javascript_files.mjs";
import { mayHaveTypeArguments, PROGRAM_NAME, stripTypes } from "./typescript.mjs";

/** @typedef {import("./call.mjs").Call} Call @typedef {import("quickjs-wasi").JSValueHandle} Handle */

export const EXTENSIONS = ["url", "encoding", "headers", "crypto", "structured-clone"];
// Free heap in the image, so that a small program does not grow the memory.
const SPARE_BYTES = 1 << 20;

/**
 * QuickJS with the globals of guest/javascript.
 * @param {string} folder @param {import("./call.mjs").Limits} limits
 * @returns {Promise<import("./call.mjs").Engine>}
 */
export async function startJavaScript(folder, limits) {
  // The extensions need a feature of Wasm that V8 turned on in 11.4.
  if (parseFloat(process.versions.v8) < 11.4) {
    setFlagsFromString("--experimental-wasm-extended-const");
  }
  /** @param {string} name */
  const read = (name) => readFileSync(join(folder, name));
  /** @type {Record<string, string>} */
  const libraries = JSON.parse(read("libraries.json").toString());
  const parts = {
    wasm: new WebAssembly.Module(read("quickjs.wasm")),
    extensions: EXTENSIONS.map((name) => ({
      name,
      wasm: new WebAssembly.Module(read(`${name}.so`)),
    })),
    memoryLimit: limits.memoryMb * 2 ** 20,
    globals: read("globals.bin"),
    builtIn: JSON.parse(read("contents.json").toString()).libraries.join(", "),
    /** @param {string} name */
    library: (name) => (Object.hasOwn(libraries, name) ? read(libraries[name]) : undefined),
  };

  let machine = await Machine.create(parts);
  return {
    run: (call) => machine.run(call),
    async reset() {
      if (machine.rewind()) return;
      machine = await Machine.create(parts);
      globalThis.gc?.();
    },
    warmUp: "await JSON.stringify([`a${2 ** 70}`.match(/[a-z]/g).sort(), new Date(), 0.5])",
  };
}

/**
 * @typedef {Pick<import("quickjs-wasi").QuickJSOptions, "wasm" | "extensions" | "memoryLimit"> & {
 *   builtIn: string, globals: Buffer, library: (name: string) => Buffer | undefined }} Parts
 *   The last two are bytecode.
 */

/** One instance, which serves programs until one of them traps or grows its memory. */
class Machine {
  /** @type {Execution | undefined} */
  #execution;
  #trapped = false;

  /** @param {Parts} parts */
  static async create(parts) {
    /** @type {Machine} */
    let machine;
    const current = () => /** @type {Execution} */ (machine.#execution);
    const vm = await QuickJS.create({
      ...parts,
      maxStackSize: MAX_STACK_SIZE,
      timezoneOffset: 0,
      moduleLoader: { normalize: (_, name) => name, load: (name) => current().loadModule(name) },
      onUnhandledRejection: (...details) => current().noteRejection(...details),
    });
    const host = vm.newObject();
    for (const name of /** @type {const} */ (["print", "ask", "sleep", "file", "end"])) {
      const callback = vm.newFunction(name, (a, b) => current()[name](a, b) ?? vm.undefined);
      vm.setProp(host, name, callback);
    }
    vm.setProp(vm.global, "host", host);
    const guest = vm.evalBytecode(parts.globals);
    vm.evalCode(`void new ArrayBuffer(${SPARE_BYTES})`);
    machine = new Machine(vm, guest, parts);
    return machine;
  }

  /** @param {QuickJS} vm @param {Handle} guest @param {Parts} parts */
  constructor(vm, guest, parts) {
    this.vm = vm;
    this.guest = guest;
    this.parts = parts;
    // The library makes these handles on first use, and they must be in the image.
    void [vm.global, vm.undefined, vm.null, vm.true, vm.false];
    this.exports = vm._getExports();
    this.image = Image.of(this.exports.memory);
    this.stackPointer = this.exports.__stack_pointer.value;
  }

  /** @param {Call} call */
  async run(call) {
    this.#execution = new Execution(this, call);
    try {
      return await this.#execution.run();
    } catch (trap) {
      this.#trapped = true;
      return ranOutOfMemory(String(trap)) ? call.memoryError() : describeTrap(trap);
    }
  }

  /** False if it takes a new instance. */
  rewind() {
    if (this.#trapped || !this.image.fits(this.exports.memory)) return false;
    this.image.overwrite(this.exports.memory);
    this.exports.__stack_pointer.value = this.stackPointer;
    return true;
  }
}

/** One program in a machine. Most of its handles are never freed, since the memory is rewound. */
class Execution {
  #machine;
  #vm;
  #call;
  /** Undefined until the program ends. @type {string | null | undefined} */
  #error;
  /** The reasons of promises that nobody handled. @type {Map<number, Handle>} */
  #rejections = new Map();
  /** @type {Handle | undefined} */
  #lastAnswer;
  /** Puts a stack trace in terms of the code as it was given. @param {string} stack */
  #locate = (stack) => stack;

  /** @param {Machine} machine @param {Call} call */
  constructor(machine, call) {
    this.#machine = machine;
    this.#vm = machine.vm;
    this.#call = call;
  }

  async run() {
    this.#tell("prepare", this.#call.job.input === "" ? this.#vm.false : this.#vm.true);
    const module = await this.#evaluate();
    if (typeof module === "string") return module;
    this.#tell("follow", module, this.#vm.newString(this.#call.job.input));
    do this.#vm.executePendingJobs();
    while (this.#error === undefined && this.#tell("fireNextTimer").toBoolean());

    const [unhandled] = this.#rejections.values();
    if (unhandled && !this.#error) this.#tell("fail", unhandled);
    if (this.#error === undefined) return "the program awaits a promise that nothing will settle";
    return this.#error && ranOutOfMemory(this.#error) ? this.#call.memoryError() : this.#error;
  }

  /**
   * Plain JavaScript, the common case, is spared the trip to esbuild.
   * @returns {Promise<Handle | string>} The module's promise, or why it could not start.
   */
  async #evaluate() {
    const { code } = this.#call.job;
    if (!mayHaveTypeArguments(code)) {
      const module = this.#link(code);
      if (typeof module !== "string") return module;
    }
    const stripped = await stripTypes(code);
    if ("error" in stripped) return `transpile_error: ${stripped.error}`;
    this.#locate = stripped.locate;
    return this.#link(stripped.code);
  }

  /** What a running module throws goes to its promise, so a failure here has run none of it. @param {string} code */
  #link(code) {
    try {
      return this.#vm.evalCode(code, PROGRAM_NAME, EvalFlags.TYPE_MODULE);
    } catch (error) {
      if (!(error instanceof JSException) || ranOutOfMemory(error.message)) throw error;
      const { message } = error;
      error.dispose();
      return `compile_error: ${message}`;
    }
  }

  /** Calls an export of guest/javascript/main.mjs. @param {string} name @param {Handle[]} values */
  #tell(name, ...values) {
    const vm = this.#vm;
    return this.#machine.guest
      .getProp(name)
      .consume((f) => vm.callFunction(f, vm.undefined, ...values));
  }

  /** A call's own dependencies come before the built-in libraries. @param {string} name */
  loadModule(name) {
    const vm = this.#vm;
    const { job } = this.#call;
    if (job.bundle) this.#tell("addPackages", vm.evalCode(job.bundle, "dependencies.js"));
    job.bundle = "";
    const describe = () => this.#tell("moduleSource", vm.newString(name)).toString();
    const library = describe() === "" && this.#machine.parts.library(name);
    if (library) this.#tell("addPackages", vm.evalBytecode(library));
    const source = describe();
    if (source !== "") return source;
    throw new Error(
      `cannot import "${name}": of Node's modules there is only a part of node:fs, and an npm ` +
        `package must be named in \`dependencies\`, unless it is one of ${this.#machine.parts.builtIn}`,
    );
  }

  /** @param {Handle} promise @param {Handle} reason @param {boolean} handled */
  noteRejection(promise, reason, handled) {
    this.#rejections.get(promise.identity)?.dispose();
    if (handled) this.#rejections.delete(promise.identity);
    else this.#rejections.set(promise.identity, reason.dup());
  }

  // What follows is the guest's `host`, which guest/javascript/host.mjs describes.

  /** @param {Handle} descriptor @param {Handle} text */
  print(descriptor, text) {
    this.#call.print(
      descriptor.toNumber() === 1 ? "stdout" : "stderr",
      Buffer.from(text.toString()),
    );
  }

  /** @param {Handle} question */
  ask(question) {
    const answer = this.#call.ask(Buffer.from(question.toString()));
    return this.#answerWith(this.#vm.newString(answer.toString()));
  }

  /** @param {Handle} request @param {Handle} content */
  file(request, content) {
    const answer = answerFileCall(this.#call.openFiles(), JSON.parse(request.toString()), () =>
      content.toUint8Array(),
    );
    return this.#answerWith(
      answer instanceof Uint8Array
        ? this.#vm.newUint8Array(answer)
        : this.#vm.newString(JSON.stringify(answer)),
    );
  }

  /** @param {Handle} answer */
  #answerWith(answer) {
    this.#lastAnswer?.dispose();
    return (this.#lastAnswer = answer);
  }

  /** @param {Handle} milliseconds */
  sleep(milliseconds) {
    this.#call.sleep(milliseconds.toNumber());
  }

  /** @param {Handle} error @param {Handle} trace */
  end(error, trace) {
    if (this.#error) return;
    this.#error = error.isNull ? null : error.toString();
    if (trace.isString) this.#call.print("stderr", Buffer.from(this.#locate(trace.toString())));
  }
}

/** @param {string} error */
function ranOutOfMemory(error) {
  return /(^|InternalError: )out of memory$/.test(error);
}
