// Adds a reporter to vitest's command line. It runs in the main process, apart from the tests.
"use strict";

/** @typedef {import("./node_report.cjs").Report} Report */
/** @typedef {import("./node_report.cjs").Place} Place */

const RUNS_NO_TESTS = /^(bench|init|list|-v|--version|-h|--help|--clearCache)$/;

/** @param {any} task */
function messageOf(task) {
  const errors = task.result?.errors ?? [];
  return errors.map((/** @type {any} */ error) => error?.message ?? error).join("\n");
}

/** @param {Report} report @param {any} task A file, a suite or a test. @param {Place} place */
function reportTask(report, task, place) {
  const state = task.result?.state;
  if (task.type !== "suite") {
    const passed = state === "pass" && !task.fails;
    report.test(
      place,
      passed ? "passed" : state === "fail" ? "failed" : "skipped",
      messageOf(task),
    );
    return;
  }
  if (state === "fail" && task.result.errors?.length) report.groupFailed(place, messageOf(task));
  for (const child of task.tasks) {
    reportTask(report, child, { ...place, names: [...place.names, child.name] });
  }
}

/** @param {Report} report */
function reporterFor(report) {
  return class {
    /** @type {any} */
    vitest;
    finished = false;

    /** @param {any} vitest */
    onInit(vitest) {
      this.vitest = vitest;
    }

    // Up to vitest 3.
    onFinished() {
      if (this.finished) return;
      this.finished = true;
      const { state, config } = this.vitest;
      const files = state.getFiles();
      files.sort((/** @type {any} */ a, /** @type {any} */ b) => (a.id < b.id ? -1 : 1));
      for (const file of files) {
        reportTask(report, file, { file: file.filepath, project: file.projectName, names: [] });
      }
      const [unhandled] = config.dangerouslyIgnoreUnhandledErrors ? [] : state.getUnhandledErrors();
      if (unhandled) report.groupFailed({ file: "", names: [] }, unhandled, "unhandled errors");
      report.end();
    }

    // From vitest 3.
    onTestRunEnd() {
      this.onFinished();
    }
  };
}

/** @param {import("./node_preload.cjs").Program} program */
exports.attach = ({ script }) => {
  if (!/\/vitest\/(vitest\.mjs|dist\/cli\.m?js)$/.test(script)) return;
  const { addFlags, ownFlags } = require("./node_patching.cjs");
  if (ownFlags().some((flag) => RUNS_NO_TESTS.test(flag))) return;

  exports.Reporter = reporterFor(require("./node_report.cjs").startReport("vitest"));
  const hasReporter = ownFlags().some((flag) => /^--reporter(=|$)/.test(flag));
  if (!hasReporter) addFlags(["--reporter=default"]);
  addFlags([`--reporter=${__dirname}/vitest_reporter.mjs`]);
};
