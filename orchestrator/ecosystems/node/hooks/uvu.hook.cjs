// Watches the function of each uvu test, since uvu has no events and does not name what passes.
"use strict";

const { wrap } = require("./node_patching.cjs");
const { callingFile, startReport } = require("./node_report.cjs");
const { wantsTest } = require("./node_selection.cjs");

/** @typedef {import("./node_report.cjs").Report} Report */

/** @param {Report} report @param {any} test @param {import("./node_report.cjs").Place} place */
function watched(report, test, place) {
  const handler = async (/** @type {unknown} */ context) => {
    try {
      await test.handler(context);
    } catch (error) {
      report.test(place, "failed", error);
      throw error;
    }
    report.test(place, "passed");
  };
  return { ...test, handler };
}

/** @param {import("./node_start.cjs").Program} program */
exports.attach = ({ script, imports }) => {
  if (!/\/uvu\/bin\.js$/.test(script) && !imports("uvu")) return;
  const report = startReport("uvu");
  let queued = 0;
  let ended = 0;

  // A suite's tests leave uvu's closure in one place: `runner.bind(0, context, name)`.
  wrap(Function.prototype, "bind", (proceed, target, args) => {
    const [, context, suite] = args;
    if (target.name !== "runner" || !context || !Array.isArray(context.bEach)) return proceed();
    const file = callingFile();
    const watch = (/** @type {any} */ test) => {
      const place = { file, names: suite ? [suite, test.name] : [test.name] };
      return wantsTest(place) ? [watched(report, test, place)] : [];
    };
    context.tests = context.tests.flatMap(watch);
    context.only = context.only.flatMap(watch);
    const run = proceed();
    queued++;
    return () => run().finally(() => ended++);
  });
  process.on("exit", () => queued > 0 && ended === queued && report.end());
};
