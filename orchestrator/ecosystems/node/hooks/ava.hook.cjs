// Listens to what ava's workers tell its main process. Its reporter stays as it is.
"use strict";

const { wrap } = require("./node_patching.cjs");
const { startReport } = require("./node_report.cjs");
const { isSelecting, wantedNames, wantsFile } = require("./node_selection.cjs");

/** @typedef {import("./node_report.cjs").Report} Report */

const FILE_FAILURES = [
  "hook-failed",
  "internal-error",
  "missing-ava-import",
  "process-exit",
  "uncaught-exception",
  "unhandled-rejection",
];

/** @param {any} event */
function messageOf({ err = {}, title, type }) {
  const values = (err.values || err.formattedDetails || []).map(
    (/** @type {any} */ value) => `${value.label}\n${value.formatted}`,
  );
  return [err.message, ...values].filter(Boolean).join("\n") || title || type;
}

/** @param {Report} report @param {import("events")} worker @param {() => string} fileOf */
function listen(report, worker, fileOf) {
  /** @type {Set<string>} */
  const waiting = new Set();
  /** @type {string[]} */
  const failures = [];
  const placeOf = (/** @type {string[]} */ ...names) => ({ file: fileOf(), names });

  worker.on("message", ({ ava: event = {} }) => {
    if (event.type === "selected-test") {
      if (event.skip || event.todo) report.test(placeOf(event.title), "skipped");
      else waiting.add(event.title);
    } else if (event.type === "test-passed" && waiting.delete(event.title)) {
      report.test(placeOf(event.title), event.knownFailing ? "skipped" : "passed");
    } else if (event.type === "test-failed" && waiting.delete(event.title)) {
      report.test(placeOf(event.title), "failed", messageOf(event));
    } else if (FILE_FAILURES.includes(event.type)) {
      failures.push(messageOf(event));
    }
  });
  worker.on("error", (error) => failures.push(`${error}`));
  return () => {
    for (const title of waiting) report.test(placeOf(title), "failed", "The test did not end.");
    if (failures.length > 0) report.groupFailed(placeOf(), failures.join("\n"));
  };
}

/** Has a worker run only the wanted tests of its file, as `--match` would. @param {any} options */
function select(options) {
  if (!isSelecting || (options.match || []).length > 0) return;
  const patternOf = (/** @type {string[]} */ names) => `${names.join(" ")}*`.replace(/\W+/g, "*");
  const names = wantedNames(options.file);
  if (!wantsFile(options.file)) options.match = ["!*"];
  else if (names) options.match = names.map(patternOf);
  else return;
  options.runOnlyExclusive = true;
}

/** @param {import("./node_start.cjs").Program} program */
exports.attach = ({ script }) => {
  if (!/\/ava\/(entrypoints\/)?cli\.m?js$/.test(script)) return;
  const report = startReport("ava");
  /** @type {(() => void)[]} */
  const lastWords = [];

  const threads = require("worker_threads");
  threads.Worker = class extends threads.Worker {
    /** @param {string | URL} url @param {import("worker_threads").WorkerOptions} [settings] */
    constructor(url, settings) {
      const { options = {} } = (settings && settings.workerData) || {};
      if (options.file) select(options);
      super(url, settings);
      if (options.file) lastWords.push(listen(report, this, () => options.file));
    }
  };
  // With --no-worker-threads, a process learns its file from a message.
  wrap(require("child_process"), "fork", (proceed) => {
    const child = proceed();
    let file = "";
    wrap(child, "send", (send, _, [message]) => {
      const options = message && message.ava && message.ava.options;
      if (options) {
        file = options.file;
        select(options);
      }
      return send();
    });
    lastWords.push(listen(report, child, () => file));
    return child;
  });
  require("module").syncBuiltinESMExports();

  process.on("exit", () => {
    for (const say of lastWords) say();
    report.end();
  });
};
