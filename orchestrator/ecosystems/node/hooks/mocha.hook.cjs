// Listens to mocha's `Runner`, however mocha was started. Its reporter stays as it is.
"use strict";

const { whenLoaded, wrap } = require("./node_patching.cjs");
const { isUnclaimed, startReport } = require("./node_report.cjs");
const { isSelecting, wantsFile, wantsTest } = require("./node_selection.cjs");

/** @typedef {import("./node_report.cjs").Report} Report */

/** Set from the first sign of a run until its end. @type {Report | undefined} */
let report;
let isRunning = false;

function start() {
  return (report = report || startReport("mocha"));
}

/** @param {any} node A test, a hook or a suite. @returns {string[]} */
function titlesOf(node) {
  if (node.titlePath) return node.titlePath(); // From Mocha 4.
  return node.parent ? [...titlesOf(node.parent), node.title] : [];
}

/** @param {any} runnable A test or a hook. */
function placeOf(runnable) {
  const { file, parent } = runnable;
  return { file: file || (parent && parent.file) || "", names: titlesOf(runnable) };
}

/** Every file is loaded, since any may set up what the others need. @param {any} suite */
function dropUnwanted(suite) {
  suite.tests = suite.tests.filter((/** @type {any} */ test) => wantsTest(placeOf(test)));
  suite.suites.forEach(dropUnwanted);
}

/** @param {any} mocha @param {any} Runner */
function runOnlySome(mocha, Runner) {
  mocha.options.failZero = false;
  if (mocha.options.parallel) mocha.files = mocha.files.filter(wantsFile);
  wrap(Runner.prototype, "runSuite", (proceed, _, [suite]) => {
    if (suite === mocha.suite) dropUnwanted(suite);
    return proceed();
  });
}

/** @param {Report} into @param {any} runnable @param {unknown} error */
function reportOutsideFailure(into, runnable, error) {
  const { file, names } = placeOf(runnable);
  // A hook's title gains the name of the test that it last ran for.
  const what = `${names.pop()}`.replace(/^("\w+ \w+" hook.*?) (for|in) ".*"$/s, "$1");
  into.groupFailed({ file: names.length > 0 ? file : "", names }, error, what);
}

/** @param {Report} into @param {any} runner */
function listen(into, runner) {
  const reported = new WeakSet();
  /** @param {any} test @param {import("./node_report.cjs").Status} status @param {any} [error] */
  const record = (test, status, error) => {
    reported.add(test);
    into.test(placeOf(test), status, error, test.currentRetry && test.currentRetry() > 0);
  };
  runner.on("pass", (/** @type {any} */ test) => record(test, "passed"));
  runner.on("pending", (/** @type {any} */ test) => record(test, "skipped"));
  runner.on("fail", (/** @type {any} */ failed, /** @type {unknown} */ error) => {
    if (failed.type === "test" && !reported.has(failed)) record(failed, "failed", error);
    else reportOutsideFailure(into, failed, error);
  });
  runner.once("end", () => {
    into.end();
    report = undefined;
    isRunning = false;
  });
}

/**
 * Mocha gives up at a file that does not load, so such a run has no end.
 * @param {any} prototype @param {string} method
 */
function watchLoading(prototype, method) {
  wrap(prototype, method, (proceed, mocha) => {
    if (isRunning) return proceed();
    const into = start();
    let file = "";
    mocha.suite.on("pre-require", (/** @type {any} */ _, /** @type {string} */ next) => {
      file = next;
    });
    const fail = (/** @type {unknown} */ error) => {
      into.groupFailed({ file, names: [] }, error);
      throw error;
    };
    try {
      const loading = proceed();
      return loading && loading.catch(fail);
    } catch (error) {
      return fail(error);
    }
  });
}

/** @param {any} Mocha */
function watchRuns(Mocha) {
  watchLoading(Mocha.prototype, "loadFiles");
  watchLoading(Mocha.prototype, "loadFilesAsync");
  wrap(Mocha.prototype, "run", (proceed, mocha) => {
    if (isRunning) return proceed(); // A test's own use of mocha.
    const into = start();
    if (isSelecting) runOnlySome(mocha, Mocha.Runner);
    const runner = proceed();
    isRunning = true;
    listen(into, runner);
    return runner;
  });
}

exports.prepare = () => {
  whenLoaded(/\/mocha\/lib\/(mocha|cli\/run-helpers)\.c?js$/, (loaded) => {
    if (!isUnclaimed()) return; // Inside another framework.
    if (typeof loaded === "function") return watchRuns(loaded);
    // What --require names is loaded before the tests, and may import the code under test.
    wrap(loaded, "handleRequires", (proceed) => {
      start();
      return proceed();
    });
  });
};
