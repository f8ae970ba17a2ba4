// Listens to the stream of events behind node:test's reporters, whichever those are.
"use strict";

const { importsOf } = require("./node_imports.cjs");
const { lastFileAmong, whenSpawning } = require("./node_patching.cjs");
const { projectPath, startReport } = require("./node_report.cjs");
const { isSelecting, mayLeadToWanted, patternFor, wantedNames } = require("./node_selection.cjs");

const [MAJOR, MINOR] = process.versions.node.split(".").map(Number);
const PATTERNS_COVER_SUBTESTS = MAJOR > 20 || (MAJOR === 20 && MINOR >= 10);

/** @typedef {import("./node_report.cjs").Report} Report */

/** Calls back with each event of the first stream of test events in this process. */
function listen(/** @type {(type: string, data: any) => void} */ onEvent) {
  // No API gives this stream to anything but a reporter, and flags for those must come in pairs.
  const { prototype } = require("stream").Readable;
  const { emit } = prototype;
  /** @this {any} @param {any[]} args */
  function emitAndTell(...args) {
    if (String(args[0]).startsWith("test:")) onEvent(args[0], args[1]);
    return Reflect.apply(emit, this, args);
  }
  /** @this {any} @param {any[]} args @returns {boolean} */
  prototype.emit = function (...args) {
    if (!this.constructor || this.constructor.name !== "TestsStream")
      return Reflect.apply(emit, this, args);
    Reflect.deleteProperty(prototype, "emit");
    Reflect.set(this, "emit", emitAndTell);
    return Reflect.apply(emitAndTell, this, args);
  };
}

/** @param {any} test @returns {import("./node_report.cjs").Status} */
function statusOf(test) {
  const isMarked = (/** @type {unknown} */ mark) => mark !== undefined && mark !== false;
  if (isMarked(test.skip) || isMarked(test.todo)) return "skipped";
  if (test.details.error) return "failed";
  return isMarked(test.expectFailure) ? "skipped" : "passed";
}

/** A file has a result of its own if its process failed, or reported no tests. */
function reportFile(/** @type {Report} */ report, /** @type {any} */ test, stderr = "") {
  const place = { file: test.file, names: [] };
  if (test.details.error) return report.groupFailed(place, stderr || test.details.error);
  // A plain script passes by exiting with 0. A file of tests does not.
  const hasTests = importsOf(test.file).includes("node:test");
  report.test(place, hasTests ? "skipped" : "passed");
}

/** @param {Report} report @param {any} test @param {import("./node_report.cjs").Place} place */
function reportTest(report, test, place) {
  const error = test.details.error;
  if (test.details.type !== "suite") return report.test(place, statusOf(test), error);
  if (statusOf(test) === "failed" && error.failureType !== "subtestsFailed") {
    report.groupFailed(place, error.cause || error);
  }
}

/** Sees to the process of each test file. Gives the paths of those that are not run. */
function steerFiles() {
  /** @type {Set<string>} */
  const passedOver = new Set();
  whenSpawning((proceed, _, options) => {
    const isTestFile = options.envPairs.some((pair) => pair.startsWith("NODE_TEST_CONTEXT="));
    if (!isTestFile || !process.execArgv.includes("--test")) return proceed();
    // Node.js 24 hands on what NODE_OPTIONS held as flags.
    const [node, ...words] = options.args.filter((word) => !word.includes(`=${__dirname}/`));
    const file = lastFileAmong(words);
    const hasPattern = words.some((word) => word.startsWith("--test-name-pattern"));
    const names = PATTERNS_COVER_SUBTESTS && !hasPattern ? wantedNames() : undefined;
    const pattern = patternFor(names && names.map((path) => path.slice(0, 1)));
    options.args = [node, ...(pattern ? [`--test-name-pattern=${pattern}`] : []), ...words];
    if (file && !mayLeadToWanted(file)) {
      passedOver.add(projectPath(file));
      // Far quicker to start than Node.js.
      Object.assign(options, { file: "/bin/sh", args: ["sh", "-c", ":"] });
    }
    return proceed();
  });
  return passedOver;
}

/** @param {import("./node_start.cjs").Program} program */
exports.attach = ({ script, imports }) => {
  if (
    !process.execArgv.includes("--test") &&
    !imports("node:test") &&
    !/\/borp\.js$/.test(script)
  ) {
    return;
  }
  const report = startReport("node_test");
  const passedOver = steerFiles();
  const isFile = (/** @type {any} */ test) =>
    test.nesting === 0 && test.file && projectPath(test.name) === projectPath(test.file);
  /** The tests that have started and not ended, outermost first. @type {any[]} */
  const open = [];
  /** @type {Map<string, string>} */
  const stderr = new Map();
  // A file whose process exits early, with 0, leaves tests that were queued and never ended.
  let unfinished = 0;
  let hasPlan = false;
  let hasFailure = false;

  listen((type, test) => {
    if (type === "test:enqueue" && !isFile(test)) {
      unfinished++;
    } else if (type === "test:start") {
      open.splice(test.nesting, Infinity, test);
    } else if (type === "test:stderr") {
      const file = projectPath(test.file);
      stderr.set(file, `${stderr.get(file) || ""}${test.message}`.slice(-3000));
    } else if (type === "test:plan") {
      hasPlan = hasPlan || test.nesting === 0;
    } else if (type === "test:pass" || type === "test:fail") {
      hasFailure = hasFailure || statusOf(test) === "failed";
      if (isFile(test) && passedOver.has(projectPath(test.file))) return;
      if (isFile(test)) return reportFile(report, test, stderr.get(projectPath(test.file)));
      unfinished--;
      const chain = [...open.slice(0, test.nesting), test];
      const names = chain.map(({ name }) => name);
      reportTest(report, test, { file: chain[0].file || script, names });
    }
  });
  process.on("exit", () => {
    if (!hasPlan || unfinished > 0) return;
    report.end();
    // Some of the tests cannot meet thresholds that were set for all.
    const hasThreshold = /--test-coverage-(lines|branches|functions)/.test(`${process.execArgv}`);
    if (isSelecting && hasThreshold && !hasFailure) process.exitCode = 0;
  });
};
