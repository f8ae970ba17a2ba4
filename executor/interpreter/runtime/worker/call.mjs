import { receive, send } from "./channel.mjs";
import { FileTree } from "./files.mjs";

/**
 * @typedef {object} Job
 * @property {string} code
 * @property {string} input The request of a handler, as JSON. Empty for a plain program.
 * @property {string} bundle The script that defines its npm dependencies, or empty.
 * @property {string[]} files The names of those that it is given.
 *
 * @typedef {object} Limits
 * @property {number} memoryMb
 * @property {number} keptOutputBytes Of each stream. More than this is not sent.
 * @property {number} outputBytes Of both. More than this stops the program.
 * @property {number} frameBytes
 * @property {number} files That a program may make or change.
 * @property {number} fileBytes Of all those.
 *
 * @typedef {object} Engine
 * @property {(call: Call) => Promise<string | null>} run Gives the program's error, if any.
 * @property {() => Promise<void>} reset Undoes all that the last program did.
 * @property {() => number} [extraBytes] What it has come to keep for some programs.
 * @property {string} warmUp A program that uses the engine's common paths.
 */

const MAX_ERROR_LENGTH = 4000;
const NEVER_SIGNALLED = new Int32Array(new SharedArrayBuffer(4));

/** One run of a program, and all that the program can do outside its interpreter. */
export class Call {
  #printed = { stdout: 0, stderr: 0 };
  /** @type {FileTree | undefined} */
  #tree;
  #given;

  /** @param {Job} job @param {Limits} limits */
  constructor(job, limits) {
    this.job = job;
    this.limits = limits;
    this.#given = job.files.map((name) => ({ name, content: receive() }));
  }

  /** @param {import("./files.mjs").Folder} [library] The interpreter's own. */
  openFiles(library) {
    return (this.#tree ??= new FileTree(this.#given, this.limits, library));
  }

  /**
   * Output leaves at once, so that it is kept if the worker is killed.
   * @param {"stdout" | "stderr"} stream @param {Uint8Array} bytes
   */
  print(stream, bytes) {
    // The byte past the limit tells the executor to mark the cut.
    const room = this.limits.keptOutputBytes + 1 - this.#printed[stream];
    if (room > 0) send(stream, bytes.subarray(0, room));
    this.#printed[stream] += bytes.length;
    if (this.#printed.stdout + this.#printed.stderr > this.limits.outputBytes) {
      this.#abort(
        `output limit: the program printed more than ${this.limits.outputBytes >> 20} MiB`,
      );
    }
  }

  /**
   * Asks the executor, which holds the policy, for HTTP or the store. Both texts are JSON.
   * @param {Uint8Array} question
   */
  ask(question) {
    if (question.length > this.limits.frameBytes) {
      return Buffer.from(JSON.stringify({ error: "the request is too large" }));
    }
    send("question", question);
    return receive();
  }

  /** @param {number} milliseconds */
  sleep(milliseconds) {
    if (milliseconds > 0) Atomics.wait(NEVER_SIGNALLED, 0, 0, milliseconds);
  }

  memoryError() {
    return `memory limit: the program needed more than ${this.limits.memoryMb} MB (INTERPRETER_MEMORY_MB)`;
  }

  /** @param {string | null} error @param {boolean} retire Whether this process ends too. */
  end(error, retire) {
    for (const { name, content } of this.#tree?.results() ?? []) {
      send("file", Buffer.concat([Buffer.from(`${name}\0`), content]));
    }
    if (error && /No space left on device/i.test(error)) {
      const { files, fileBytes } = this.limits;
      error += `. A program may write ${files} files, of ${fileBytes >> 20} MiB in all`;
    }
    const report = { error: error?.slice(0, MAX_ERROR_LENGTH), retire };
    // By way of UTF-8, which has no half characters for JSON to escape.
    report.error &&= Buffer.from(report.error).toString();
    send("end", Buffer.from(JSON.stringify(report)));
    if (retire) process.exit(0);
  }

  /** An exception would not do: the program could catch it. @param {string} error */
  #abort(error) {
    this.end(error, true);
  }
}

/** What Wasm itself stopped, in the user's terms. @param {unknown} trap */
export function describeTrap(trap) {
  const message = trap instanceof Error ? trap.message : String(trap);
  return message.includes("call stack size")
    ? "stack overflow: the program recursed too deeply"
    : `the interpreter stopped: ${message}`;
}
