// Adds a reporter to jest's command line.
"use strict";

/** @typedef {import("./node_report.cjs").Report} Report */

const JEST = /\/(jest(-cli)?\/bin\/jest|(react-scripts|craco(\/dist)?)\/scripts\/test)\.js$/;
const RUNS_NO_TESTS = /^(--(listTests|showConfig|clearCache|init|version|help)|-v|-h)$/;

/**
 * The titles of a file's `test.failing` tests, which results do not mark before jest 30.
 * @param {string} file
 */
function titlesExpectedToFail(file) {
  const text = require("fs").existsSync(file) ? require("fs").readFileSync(file, "utf8") : "";
  return new Set(Array.from(text.matchAll(/\.failing\(\s*(["'`])(.*?)\1/g), (match) => match[2]));
}

/** @param {Report} report @param {any} result Of one file. */
function reportFile(report, result) {
  const place = { file: result.testFilePath, project: result.displayName?.name };
  const expectedToFail = titlesExpectedToFail(place.file);
  for (const test of result.testResults) {
    const passed = test.status === "passed" && !(test.failing ?? expectedToFail.has(test.title));
    report.test(
      { ...place, names: [...test.ancestorTitles, test.title] },
      passed ? "passed" : test.status === "failed" ? "failed" : "skipped",
      test.failureMessages?.join("\n"),
    );
  }
  if (result.testExecError) {
    report.groupFailed({ ...place, names: [] }, result.failureMessage ?? result.testExecError);
  }
}

/** @param {Report} report */
function reporterFor(report) {
  let finished = false;
  return class {
    /** @param {unknown} _test @param {any} result */
    onTestResult(_test, result) {
      if (!finished) reportFile(report, result);
    }

    // With --bail, jest may call it twice.
    onRunComplete() {
      if (!finished) report.end();
      finished = true;
    }
  };
}

/** @param {import("./node_preload.cjs").Program} program */
exports.attach = ({ script }) => {
  if (!JEST.test(script)) return;
  const { addFlags, ownFlags } = require("./node_patching.cjs");
  if (ownFlags().some((flag) => RUNS_NO_TESTS.test(flag))) return;

  // Jest loads this same file as the reporter.
  module.exports = reporterFor(require("./node_report.cjs").startReport("jest"));
  if (!ownFlags().some((flag) => /^--reporters(=|$)/.test(flag))) addFlags(["--reporters=default"]);
  addFlags([`--reporters=${__filename}`]);
};
