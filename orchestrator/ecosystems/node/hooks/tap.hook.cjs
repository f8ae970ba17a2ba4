// Copies the TAP that each of tap's test files prints, before a reporter turns it into prose.
// The lines of the report are `start`, `file PATH`, `| TAP LINE`, `exit CODE` and `end`.
"use strict";

const MAX_LINE_LENGTH = 4000;

/** @param {(line: string) => void} write @param {string} file @param {Uint8Array[]} output */
function copy(write, file, output, /** @type {number | null} */ code) {
  write(`file ${require("./node_report.cjs").projectPath(file).replaceAll("\n", " ")}`);
  for (const line of Buffer.concat(output).toString().split(/\r?\n/)) {
    write(`| ${line.slice(0, MAX_LINE_LENGTH)}`);
  }
  write(`exit ${code}`);
}

function start() {
  const write = require("./node_report.cjs").openReport("tap");
  write("start");
  return write;
}

/** For `node file.js`. @param {string} script */
function watchThisProcess(script) {
  const write = start();
  /** @type {Uint8Array[]} */
  const output = [];
  const { wrap } = require("./node_patching.cjs");
  wrap(process.stdout, "write", (proceed, _, [chunk]) => {
    output.push(Buffer.from(chunk));
    return proceed();
  });
  // Tap may print its last lines as the process exits, so this goes after all listeners.
  wrap(process, "emit", (proceed, _, [event]) => {
    const result = proceed();
    if (event === "exit") {
      copy(write, script, output, Number(process.exitCode ?? 0));
      write("end");
    }
    return result;
  });
}

/** For the `tap` command, which may first start itself again under a coverage tool. */
function watchChildren() {
  const { wrap } = require("./node_patching.cjs");
  /** @type {((line: string) => void) | undefined} */
  let started;
  let running = 0;
  wrap(require("child_process").ChildProcess.prototype, "spawn", (proceed, child, [options]) => {
    if (!options.envPairs.includes("TAP=1")) return proceed();
    const write = (started ??= start());
    options.envPairs = options.envPairs.map((/** @type {string} */ pair) =>
      pair.startsWith("NODE_OPTIONS=") ? require("./node_report.cjs").withoutHooks(pair) : pair,
    );
    const result = proceed();
    /** @type {Uint8Array[]} */
    const output = [];
    wrap(child.stdout ?? {}, "push", (push, _, [chunk]) => {
      if (chunk) output.push(Buffer.from(chunk));
      return push();
    });
    const isFile = (/** @type {string} */ word) => require("fs").existsSync(word);
    running++;
    child.once("close", (/** @type {number | null} */ code) => {
      running--;
      copy(write, options.args.findLast(isFile) ?? "", output, code);
    });
    return result;
  });
  process.on("exit", () => running === 0 && started?.("end"));
}

/** @param {import("./node_preload.cjs").Program} program */
exports.attach = ({ script, imports }) => {
  if (/\/tap\/(bin|dist\/esm)\/run\.m?js$/.test(script)) watchChildren();
  else if (imports("tap")) watchThisProcess(script);
};
