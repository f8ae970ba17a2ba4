// Adds a reporter to the settings that Jest has read, however Jest was started.
"use strict";

const { existsSync, readFileSync } = require("fs");
const { mapResult, whenLoaded, wrap } = require("./node_patching.cjs");
const { isUnclaimed, startReport } = require("./node_report.cjs");
const { isSelecting, patternFor, wantedNames, wantsFile } = require("./node_selection.cjs");

/** @typedef {import("./node_report.cjs").Report} Report */

/**
 * The titles of a file's `test.failing` tests, which results do not mark before jest 30.
 * @param {string} file
 */
function titlesExpectedToFail(file) {
  const text = existsSync(file) ? readFileSync(file, "utf8") : "";
  return new Set(Array.from(text.matchAll(/\.failing\(\s*(["'`])(.*?)\1/g), (match) => match[2]));
}

/** @param {Report} report @param {any} result Of one file. */
function reportFile(report, result) {
  const { displayName } = result;
  const place = { file: result.testFilePath, project: displayName && displayName.name };
  const expectedToFail = titlesExpectedToFail(place.file);
  for (const test of result.testResults) {
    const isInverted = test.failing === undefined ? expectedToFail.has(test.title) : test.failing;
    const passed = test.status === "passed" && !isInverted;
    report.test(
      { ...place, names: [...test.ancestorTitles, test.title] },
      passed ? "passed" : test.status === "failed" ? "failed" : "skipped",
      (test.failureMessages || []).join("\n"),
      test.invocations > 1,
    );
  }
  if (result.testExecError) {
    report.groupFailed({ ...place, names: [] }, result.failureMessage || result.testExecError);
  }
}

/** @param {Report} report */
function reporterFor(report) {
  return class {
    /** @param {unknown} _test @param {any} result */
    onTestResult(_test, result) {
      reportFile(report, result);
    }

    onRunComplete() {
      report.end();
    }
  };
}

/** @param {any} settings */
function withOurs(settings) {
  const reporters = [[__filename, {}], ...(settings.reporters || [["default", {}]])];
  // Nobody is there to end a watch.
  const ours = { reporters, watch: false, watchAll: false };
  const forSome = isSelecting && {
    coverageThreshold: undefined,
    passWithNoTests: true,
    testNamePattern: settings.testNamePattern || patternFor(wantedNames()),
  };
  return Object.freeze({ ...settings, ...ours, ...forSome });
}

exports.prepare = () => {
  /** @type {Report | undefined} */
  let report;
  /** How many test files were found. Unset until they are looked for. @type {number | undefined} */
  let found;

  whenLoaded(/\/jest-config\/build\/index\.js$/, (reader) => {
    wrap(reader, reader.readConfigs ? "readConfigs" : "readConfig", (proceed, _, [flags]) => {
      if (!isUnclaimed() || flags.listTests || flags.showConfig || flags.clearCache) {
        return proceed();
      }
      const started = (report = startReport("jest"));
      // Jest loads this same file as the reporter.
      module.exports = reporterFor(started);
      Reflect.set(require.cache, __filename, module);
      // With no test files, Jest exits before it has reporters.
      process.on("exit", () => found === 0 && started.end());
      return mapResult(proceed(), (read) => ({
        ...read,
        globalConfig: withOurs(read.globalConfig),
      }));
    });
  });
  whenLoaded(/\/@jest\/core\/build\/(index|jest)\.js$/, ({ SearchSource }) => {
    wrap(SearchSource.prototype, "getTestPaths", (proceed) =>
      mapResult(proceed(), (result) => {
        if (!report) return result;
        const tests = result.tests.filter((/** @type {any} */ test) => wantsFile(test.path));
        found = (found || 0) + tests.length;
        return { ...result, tests };
      }),
    );
  });
};
