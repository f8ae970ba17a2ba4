// Writes one framework's report. Each line is sealed with a key that is gone from the disk before
// any test is loaded, so the code under test can destroy the file but cannot forge or edit it.
// ../sealed_reports.h has the format.
"use strict";

// Taken now, since the code under test may replace them later.
const { openSync, readFileSync, renameSync, writeFileSync, writeSync } = require("fs");
const { createHash, Hash } = require("crypto");
const { join, relative, resolve } = require("path");
const { fileURLToPath } = require("url");
const { stripVTControlCharacters } = require("util");
const { update, digest } = Hash.prototype;
const { byteLength } = Buffer;
const { stringify } = JSON;
const { apply } = Reflect;

const FOLDER = join(__dirname, "../reports");
const ROOT = readFileSync(join(__dirname, "node_root.txt"), "utf8");
const MAX_MESSAGE_LENGTH = 8000;

/** @typedef {"passed" | "failed" | "skipped"} Status */
/**
 * A test, or a group of tests. `names` go from the outermost group inwards.
 * @typedef {{file: string, names: string[], project?: string}} Place
 */
/** @typedef {ReturnType<typeof startReport>} Report */

/** The same as the orchestrator's Digest. @param {string[]} fields @returns {string} */
function digestOf(...fields) {
  const hash = createHash("sha256");
  for (let i = 0; i < fields.length; i++) {
    apply(update, hash, [`${byteLength(fields[i])}:${fields[i]}`]);
  }
  return apply(digest, hash, ["hex"]);
}

/** Takes the key, and leaves the next framework one from which this one cannot be worked out. */
function takeKey() {
  const shared = join(FOLDER, "node.key");
  const mine = `${shared}.${process.pid}`;
  for (let tries = 1; ; tries++) {
    try {
      renameSync(shared, mine);
      break;
    } catch (error) {
      if (tries === 1000) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5); // Another framework has it.
    }
  }
  const [number, key] = readFileSync(mine, "utf8").split(" ");
  writeFileSync(mine, `${Number(number) + 1} ${digestOf(key)}`);
  renameSync(mine, shared);
  return { number, key };
}

/** A path or a file URL as a path from the project's root. @param {string} file */
function projectPath(file) {
  return file && relative(ROOT, file.startsWith("file:") ? fileURLToPath(file) : resolve(file));
}

/**
 * `NODE_OPTIONS` without the hooks, so that a framework which a test starts does not report.
 * @param {string} options
 */
function withoutHooks(options) {
  return options.replace(`--require "${join(__dirname, "node_preload.cjs")}"`, "").trim();
}

/** Gives the function that adds a line to a new report. @param {string} framework */
function openReport(framework) {
  process.env.NODE_OPTIONS = withoutHooks(process.env.NODE_OPTIONS ?? "");
  if (process.env.NODE_OPTIONS === "") delete process.env.NODE_OPTIONS;
  const { number, key } = takeKey();
  const file = openSync(join(FOLDER, `${framework}-${number}.sealed`), "w");
  let count = 0;
  return (/** @type {string} */ line) => {
    writeSync(file, `${digestOf(key, `${count++}`, line)} ${line}\n`);
  };
}

/** @param {any} error Anything that can be thrown. @returns {string} */
function describe(error) {
  const message = typeof error === "string" ? error : (error?.message ?? error?.stack ?? "");
  return stripVTControlCharacters(`${message}`.slice(0, MAX_MESSAGE_LENGTH));
}

/** @param {Place} place */
function idOf({ file, names, project }) {
  const start = project ? `${projectPath(file)} [${project}]` : projectPath(file);
  return stripVTControlCharacters((start ? [start, ...names] : names).join(" > "));
}

/** Starts a report of the events that hook_events.h describes. @param {string} framework */
function startReport(framework) {
  const write = openReport(framework);
  /** @param {string} id @param {Place} place @param {unknown} error */
  const details = (id, { file }, error) =>
    `"id":${stringify(id)},"file":${stringify(projectPath(file))},` +
    `"message":${stringify(describe(error))}`;

  write('{"event":"start"}');
  return {
    /** @param {Place} place @param {Status} status @param {unknown} [error] */
    test(place, status, error) {
      write(`{"event":"test","status":"${status}",${details(idOf(place), place, error)}}`);
    },
    /**
     * A failure that belongs to no single test, and is absent once it is mended.
     * @param {Place} group @param {unknown} error @param {string} [what] Such as a hook's name.
     */
    groupFailed(group, error, what) {
      const id = idOf(what ? { ...group, names: [...group.names, what] } : group);
      const prefix = stringify(idOf(group) && `${idOf(group)} > `);
      write(`{"event":"group_failed","prefix":${prefix},${details(id, group, error)}}`);
    },
    end() {
      write('{"event":"end"}');
    },
  };
}

/** The innermost file on the call stack that is the project's own. Empty if there is none. */
function callingFile() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Error.stackTraceLimit = 30;
  Error.prepareStackTrace = (_, frames) => frames.map((frame) => frame.getFileName() ?? "");
  const files = /** @type {string[]} */ (/** @type {unknown} */ (new Error().stack));
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  const isOwn = (/** @type {string} */ file) =>
    /^(\/|file:)/.test(file) && !/^\.\.\/|(^|\/)node_modules\//.test(projectPath(file));
  return files.find(isOwn) ?? "";
}

module.exports = { callingFile, openReport, projectPath, startReport, withoutHooks };
