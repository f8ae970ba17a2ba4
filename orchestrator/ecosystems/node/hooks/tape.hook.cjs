// Listens to tape's tests, so that results do not depend on where its output is piped.
"use strict";

const { inspect } = require("util");
const { whenLoaded, wrap } = require("./node_patching.cjs");
const { callingFile, startReport } = require("./node_report.cjs");
const { wantsTest } = require("./node_selection.cjs");

/** @typedef {{place: import("./node_report.cjs").Place, test: any, failures: string[]}} Entry */

/** @param {any} assertion */
function describe({ name, operator, expected, actual, at }) {
  const values = `expected: ${inspect(expected)}\nactual: ${inspect(actual)}`;
  return [name, operator === "fail" ? "" : values, at].filter(Boolean).join("\n");
}

/** @param {import("./node_start.cjs").Program} program */
exports.attach = ({ script, imports }) => {
  if (!/\/tape\/bin\/tape$/.test(script) && !imports("tape")) return;
  const report = startReport("tape");
  /** @type {Entry[]} */
  const entries = [];
  /** The entries that have begun to run. @type {Set<Entry>} */
  const begun = new Set();
  /** Tape's default harness. @type {any} */
  let results;
  let isDone = false;

  /** @param {any} test @param {import("./node_report.cjs").Place} parent */
  function watch(test, { file, names }) {
    /** @type {Entry} */
    const entry = { place: { file, names: [...names, `${test.name}`] }, test, failures: [] };
    entries.push(entry);
    if (names.length === 0 && !wantsTest(entry.place)) test._skip = true;
    test.on("prerun", () => begun.add(entry));
    test.on("test", (/** @type {any} */ child) => watch(child, entry.place));
    test.on("result", (/** @type {any} */ result) => {
      const failed = typeof result === "object" && !result.ok && !result.todo;
      if (failed) entry.failures.push(describe(result));
    });
  }

  whenLoaded(/\/tape\/lib\/results\.js$/, (Results) => {
    wrap(Results.prototype, "push", (proceed, self, [test]) => {
      results = results || self.once("done", () => (isDone = true));
      if (self === results) watch(test, { file: callingFile(), names: [] });
      return proceed();
    });
  });

  /** @type {unknown} */
  let reasonToStop = "The process exited before the test ended.";
  process.on("uncaughtExceptionMonitor", (error) => (reasonToStop = error));
  // A test can still fail after its end, by one assertion too many.
  process.on("exit", () => {
    for (const entry of entries) {
      const { place, test, failures } = entry;
      if (failures.length > 0) report.test(place, "failed", failures.join("\n\n"));
      else if (!begun.has(entry) || test._skip || test._todo) report.test(place, "skipped");
      else if (test.ended) report.test(place, "passed");
      else report.test(place, "failed", reasonToStop);
    }
    if (isDone) report.end();
  });
};
