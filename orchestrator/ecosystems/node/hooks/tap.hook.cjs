// Copies the TAP that each of tap's test files prints, before a reporter turns it into prose.
// The lines of the report are `start`, `file PATH`, `| TAP LINE`, `exit CODE` and `end`.
"use strict";

const { lastFileAmong, whenSpawning, wrap } = require("./node_patching.cjs");
const { openReport, projectPath, withoutHooks } = require("./node_report.cjs");
const { wantsFile } = require("./node_selection.cjs");

const MAX_LINE_LENGTH = 4000;

/** @param {(line: string) => void} write @param {string} file @param {Uint8Array[]} output */
function copy(write, file, output, /** @type {number | null} */ code) {
  write(`file ${projectPath(file).replace(/\n/g, " ")}`);
  for (const line of Buffer.concat(output).toString().split(/\r?\n/)) {
    write(`| ${line.slice(0, MAX_LINE_LENGTH)}`);
  }
  write(`exit ${code}`);
}

function start() {
  const write = openReport("tap");
  write("start");
  return write;
}

/** For `node file.js`. @param {string} script */
function watchThisProcess(script) {
  const write = start();
  /** @type {Uint8Array[]} */
  const output = [];
  wrap(process.stdout, "write", (proceed, _, [chunk]) => {
    output.push(Buffer.from(chunk));
    return proceed();
  });
  // Tap may print its last lines as the process exits, so this goes after all listeners.
  wrap(process, "emit", (proceed, _, [event]) => {
    const result = proceed();
    if (event === "exit") {
      copy(write, script, output, Number(process.exitCode || 0));
      write("end");
    }
    return result;
  });
}

/** For the `tap` command, which may first start itself again under a coverage tool. */
function watchChildren() {
  /** @type {((line: string) => void) | undefined} */
  let started;
  let running = 0;
  whenSpawning((proceed, child, options) => {
    if (!options.envPairs.includes("TAP=1")) return proceed();
    const write = (started = started || start());
    options.envPairs = options.envPairs.map((pair) =>
      pair.replace(/^(NODE_OPTIONS=)(.*)/s, (_, name, value) => name + withoutHooks(value)),
    );
    const file = lastFileAmong(options.args);
    if (file && options.args[0] === process.execPath && !wantsFile(file)) {
      options.args = [process.execPath, "--print", JSON.stringify("TAP version 13\n1..0 # SKIP")];
      return proceed();
    }
    const result = proceed();
    /** @type {Uint8Array[]} */
    const output = [];
    wrap(child.stdout || {}, "push", (push, _, [chunk]) => {
      if (chunk) output.push(Buffer.from(chunk));
      return push();
    });
    running++;
    child.once("close", (/** @type {number | null} */ code) => {
      running--;
      copy(write, file, output, code);
    });
    return result;
  });
  process.on("exit", () => running === 0 && started && started("end"));
}

/** @param {import("./node_start.cjs").Program} program */
exports.attach = ({ script, imports }) => {
  if (/\/tap\/(bin|dist\/esm)\/run\.m?js$/.test(script)) watchChildren();
  else if (imports("tap")) watchThisProcess(script);
};
