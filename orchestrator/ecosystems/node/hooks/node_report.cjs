// Writes one framework's report. Each line is sealed with a key that is gone from the disk before
// any test is loaded, so the code under test can destroy the file but cannot forge or edit it.
// ../sealed_reports.h has the format.
"use strict";

// Taken now, since the code under test may replace them later.
const { openSync, readFileSync, renameSync, writeFileSync, writeSync } = require("fs");
const { createHash, Hash } = require("crypto");
const { join, relative, resolve } = require("path");
const { fileURLToPath } = require("url");
const { update, digest } = Hash.prototype;
const { byteLength } = Buffer;
const { stringify } = JSON;
const { apply } = Reflect;

const FOLDER = join(__dirname, "../../reports");
const PRELOAD = join(__dirname, "node_preload.cjs");
// eslint-disable-next-line no-control-regex
const COLOUR = /\u001b\[[\d;?]*[A-Za-z]/g;
const STARTED_IN = process.cwd();
const MAX_MESSAGE_LENGTH = 8000;

/**
 * The project's root, and the tests that are wanted, as in the orchestrator's TestSelection.
 * @type {{root: string, files: string[], ids: string[], controls: string[]}}
 */
const run = JSON.parse(readFileSync(join(__dirname, "node_run.json"), "utf8"));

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
  return file && relative(run.root, file.startsWith("file:") ? fileURLToPath(file) : resolve(file));
}

/**
 * `NODE_OPTIONS` without the hooks, so that a framework which a test starts does not report.
 * @param {string} options
 */
function withoutHooks(options) {
  const flag = options.includes(`"${PRELOAD}"`) ? `--require "${PRELOAD}"` : `--require ${PRELOAD}`;
  return options
    .split(flag)
    .map((part) => part.trim())
    .filter(Boolean)
    .join(" ");
}

/** False once a framework reports, in this process or in one that started it. */
function isUnclaimed() {
  return (process.env.NODE_OPTIONS || "").includes(PRELOAD);
}

/** Gives the function that adds a line to a new report. @param {string} framework */
function openReport(framework) {
  process.env.NODE_OPTIONS = withoutHooks(process.env.NODE_OPTIONS || "");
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
  const message = typeof error === "string" ? error : error && (error.message || error.stack);
  return `${message || ""}`.slice(0, MAX_MESSAGE_LENGTH).replace(COLOUR, "");
}

/** @param {Place} place */
function idOf({ file, names, project }) {
  // What has no file is told from its like in other members of a workspace by the folder.
  const path = projectPath(file || STARTED_IN);
  const start = project ? `${path} [${project}]` : path;
  return (start ? [start, ...names] : names).join(" > ").replace(COLOUR, "");
}

/** Starts a report of the events that hook_events.h describes. @param {string} framework */
function startReport(framework) {
  const append = openReport(framework);
  let hasEnded = false;
  // Some frameworks announce their end twice.
  const write = (/** @type {string} */ line) => hasEnded || append(line);
  /** @param {string} id @param {Place} place @param {unknown} error */
  const details = (id, { file }, error) =>
    `"id":${stringify(id)},"file":${stringify(projectPath(file))},` +
    `"message":${stringify(describe(error))}`;

  write('{"event":"start"}');
  return {
    /**
     * @param {Place} place @param {Status} status @param {unknown} [error]
     * @param {boolean} [retried] Whether this is the last of several tries.
     */
    test(place, status, error, retried) {
      const tries = retried ? '"retried":true,' : "";
      write(`{"event":"test","status":"${status}",${tries}${details(idOf(place), place, error)}}`);
    },
    /**
     * A failure that belongs to no single test, and is absent once it is mended.
     * @param {Place} group @param {unknown} error @param {string} [what] Such as a hook's name.
     */
    groupFailed(group, error, what) {
      const id = idOf(what ? { ...group, names: [...group.names, what] } : group);
      const divider = group.file || group.names.length > 0 ? " > " : "/";
      const prefix = stringify(idOf(group) && idOf(group) + divider);
      write(`{"event":"group_failed","prefix":${prefix},${details(id, group, error)}}`);
    },
    end() {
      write('{"event":"end"}');
      hasEnded = true;
    },
  };
}

/** The innermost file on the call stack that is the project's own. Empty if there is none. */
function callingFile() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Error.stackTraceLimit = 30;
  Error.prepareStackTrace = (_, frames) => frames.map((frame) => frame.getFileName() || "");
  const files = /** @type {string[]} */ (/** @type {unknown} */ (new Error().stack));
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  const isOwn = (/** @type {string} */ file) =>
    /^(\/|file:)/.test(file) && !/^\.\.\/|(^|\/)node_modules\//.test(projectPath(file));
  return files.find(isOwn) || "";
}

module.exports = {
  callingFile,
  idOf,
  isUnclaimed,
  openReport,
  projectPath,
  run,
  startReport,
  withoutHooks,
};
