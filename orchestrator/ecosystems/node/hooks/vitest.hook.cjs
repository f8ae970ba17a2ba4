// Adds a reporter to those that Vitest has made. It runs in the main process, apart from the tests.
"use strict";

const { readdirSync, readFileSync } = require("fs");
const { join } = require("path");
const { pathToFileURL } = require("url");
const { wrap } = require("./node_patching.cjs");
const { startReport } = require("./node_report.cjs");
const { isSelecting, patternFor, wantedNames, wantsFile } = require("./node_selection.cjs");

/** @typedef {import("./node_report.cjs").Report} Report */
/** @typedef {import("./node_report.cjs").Place} Place */

const PROGRAM = /^(.*\/vitest)\/(vitest\.mjs|dist\/cli\.m?js)$/;
const RUNS_NO_TESTS =
  /^(bench|init|list|-v|--version|-h|--help|--clearCache|--merge-?[rR]eports.*)$/;

/** @param {Report} report @param {any} task A file, a suite or a test. @param {Place} place */
function reportTask(report, task, place) {
  const { state, error, errors = error ? [error] : [], retryCount } = task.result || {};
  const message = errors.map((/** @type {any} */ one) => (one && one.message) || one).join("\n");
  if (task.type !== "suite") {
    const passed = state === "pass" && !task.fails;
    const status = passed ? "passed" : state === "fail" ? "failed" : "skipped";
    return report.test(place, status, passed ? "" : message, retryCount > 0);
  }
  if (state === "fail" && errors.length > 0) report.groupFailed(place, message);
  for (const child of task.tasks) {
    reportTask(report, child, { ...place, names: [...place.names, child.name] });
  }
}

/** @param {Report} report @param {any} vitest */
function reportRun(report, { state, config }) {
  const files = state.getFiles();
  files.sort((/** @type {any} */ a, /** @type {any} */ b) => (a.id < b.id ? -1 : 1));
  for (const file of files) {
    reportTask(report, file, { file: file.filepath, project: file.projectName, names: [] });
  }
  const [unhandled] = config.dangerouslyIgnoreUnhandledErrors ? [] : state.getUnhandledErrors();
  if (unhandled) report.groupFailed({ file: "", names: [] }, unhandled, "unhandled errors");
  report.end();
}

/** @param {any} vitest */
function runOnlySome({ config, configOverride }) {
  config.passWithNoTests = true;
  for (const limit of ["thresholds", "lines", "functions", "branches", "statements"]) {
    delete config.coverage[limit];
  }
  const pattern = patternFor(wantedNames());
  if (pattern && !config.testNamePattern) configOverride.testNamePattern = new RegExp(pattern);
}

/** @param {Report} report @param {any} vitest */
function takePart(report, vitest) {
  const finish = () => reportRun(report, vitest);
  // The first is called up to Vitest 3, and the second from then on.
  vitest.reporters.unshift({ onFinished: finish, onTestRunEnd: finish });
  if (isSelecting) runOnlySome(vitest);
  wrap(vitest.specifications || vitest, "filterTestsBySource", async (proceed) => {
    const wanted = (await proceed()).filter((/** @type {any} */ one) =>
      wantsFile(typeof one === "string" ? one : one.moduleId || one[1]),
    );
    // Up to Vitest 2, reporters hear nothing of such a run.
    if (wanted.length === 0) report.end();
    return wanted;
  });
}

/**
 * Hands over the prototype of the class `Vitest`, before any instance starts.
 * @param {string} folder The package's. @param {(prototype: any) => void} use
 */
function whenDefined(folder, use) {
  const { version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  if (parseInt(version, 10) >= 3) {
    const chunks = join(folder, "dist/chunks");
    for (const name of readdirSync(chunks).filter((name) => name.startsWith("cli-api."))) {
      // Not until Node.js has set up the project's module loaders.
      setImmediate(async () => {
        // Vitest itself says why, if this does not load.
        const chunk = await import(pathToFileURL(join(chunks, name)).href).catch(() => ({}));
        for (const one of Object.values(chunk))
          if (one && one.name === "Vitest") use(one.prototype);
      });
    }
    return;
  }
  // These export the class nowhere. Its constructor sets `mode`, before any of the project's code
  // is loaded.
  Object.defineProperty(Object.prototype, "mode", {
    configurable: true,
    set(value) {
      const own = { value, configurable: true, enumerable: true, writable: true };
      Object.defineProperty(this, "mode", own);
      if (this.constructor.name !== "Vitest") return;
      Reflect.deleteProperty(Object.prototype, "mode");
      use(Object.getPrototypeOf(this));
    },
  });
}

/** @param {import("./node_start.cjs").Program} program */
exports.attach = ({ script }) => {
  const program = PROGRAM.exec(script);
  if (!program || process.argv.slice(2).some((word) => RUNS_NO_TESTS.test(word))) return;
  const report = startReport("vitest");
  let hasStarted = false;
  whenDefined(program[1], (prototype) =>
    wrap(prototype, "start", (proceed, vitest) => {
      if (!hasStarted) takePart(report, vitest);
      hasStarted = true;
      return proceed();
    }),
  );
};
