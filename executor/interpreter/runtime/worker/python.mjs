import { describeTrap } from "./call.mjs";
import { Installation } from "./python_installation.mjs";
import { PythonMachine } from "./python_machine.mjs";

// The descriptors of guest/python/_host.py.
const [STDOUT, STDERR, QUESTION, SLEEP, FAILURE] = [1, 2, 3, 4, 5];

/**
 * CPython as it stood when the build had started it and imported the common modules. A program
 * that names a library with native code starts from a larger image, in which that is imported too.
 * The choice is only one of speed: any library can be imported from either.
 * @param {string} folder @param {import("./call.mjs").Limits} limits
 * @returns {Promise<import("./call.mjs").Engine>}
 */
export async function startPython(folder, limits) {
  const installation = new Installation(folder);
  const memoryBytes = limits.memoryMb * 2 ** 20;
  const plain = new Rewinder(installation, "plain", memoryBytes);
  /** @type {Rewinder | undefined} */
  let native;
  /** @type {{ size: number, modules: string[] }} */
  const { size: nativeBytes, modules } = installation.json("native.json");
  const namesNative = new RegExp(`\\b(${modules.join("|")})\\b`);
  const hasNative = modules.length > 0 && nativeBytes <= memoryBytes;
  const libraries = installation.distributions.map(({ name }) => name).join(", ");
  let used = plain;

  /** @param {import("./call.mjs").Call} call */
  async function run(call) {
    const wantsNative = hasNative && namesNative.test(call.job.code);
    used = wantsNative ? (native ??= new Rewinder(installation, "native", memoryBytes)) : plain;
    const { system } = used.machine;
    const exchange = new Exchange(call);
    system.files.attach(call.openFiles(installation.library), exchange);
    try {
      if (!system.execute("run()")) exchange.failure ??= "the program broke its interpreter";
      if (system.files.isWriting() && exchange.failure !== "MemoryError") {
        system.execute("__import__('_program').flush()");
      }
    } catch (trap) {
      used.trapped = true;
      return describeTrap(trap);
    }
    return exchange.failure && explain(exchange.failure, call);
  }

  /** @param {string} failure @param {import("./call.mjs").Call} call */
  function explain(failure, call) {
    if (/^MemoryError($|: Unable to allocate)/.test(failure)) {
      return failure.replace("MemoryError", call.memoryError());
    }
    if (/^(handler_error: )?ModuleNotFoundError: No module named '[^.']+'$/.test(failure)) {
      return `${failure}. Nothing can be installed, and the only libraries here are ${libraries}`;
    }
    return failure;
  }

  return {
    run,
    reset: async () => used.reset(),
    // The image, the memory that it is written to, and about as much in compiled code.
    extraBytes: () => (native ? 3 * nativeBytes : 0),
    warmUp: "import json, re\njson.dumps(sorted(re.findall('[a-z]', f'a{2**70}{0.5:.1f}')))",
  };
}

/** Keeps a machine at the start of an image. */
class Rewinder {
  trapped = false;
  #newMachine;

  /** @param {Installation} installation @param {"plain" | "native"} name @param {number} memoryBytes */
  constructor(installation, name, memoryBytes) {
    const start = installation.start(name);
    this.#newMachine = () => new PythonMachine(installation, start, memoryBytes);
    this.machine = this.#newMachine();
  }

  reset() {
    if (!this.trapped && this.machine.rewind()) return;
    this.machine = this.#newMachine();
    this.trapped = false;
    globalThis.gc?.();
  }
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
    if (descriptor === FAILURE) this.failure ??= bytes.toString("utf8", 0, 1 << 16);
  }
}
