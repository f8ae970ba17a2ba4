// Runs `bun test` so that it also writes JUnit XML, and reports what that says. Its arguments are
// the path of Bun, and Bun's own.
"use strict";

const { spawnSync } = require("child_process");
const { existsSync, mkdtempSync, readFileSync, unlinkSync } = require("fs");
const { constants } = require("os");
const { join, resolve } = require("path");
const { run, startReport } = require("./node_report.cjs");
const { files, isSelecting, patternFor, wantedNames } = require("./node_selection.cjs");

/** @typedef {import("./node_report.cjs").Report} Report */

const [bun, , ...flags] = process.argv.slice(2);
/** @type {Record<string, string>} */
const ENTITIES = { amp: "&", apos: "'", gt: ">", lt: "<", quot: '"' };
/** What Bun calls the failure of a hook, or of a file's own code. */
const NO_TEST = /^\((unnamed|unhandled error)\)$/;

/** @param {string} tag @param {string} name */
function attribute(tag, name) {
  const [, text = ""] = new RegExp(` ${name}="([^"]*)"`).exec(tag) || [];
  return text.replace(/&(#?)(\w+);/g, (whole, isNumber, code) =>
    isNumber ? String.fromCodePoint(Number(code)) : ENTITIES[code] || whole,
  );
}

/** @param {Report} report @param {string[]} suites A file and its groups. @param {string} test */
function reportCase(report, [file, ...groups], test) {
  const name = attribute(test, "name");
  const [failure] = /<(?:failure|error)\b[^>]*>/.exec(test) || [];
  const message = failure && (attribute(failure, "message") || attribute(failure, "type"));
  if (failure && NO_TEST.test(name)) return report.groupFailed({ file, names: groups }, message);
  const status = failure ? "failed" : test.includes("<skipped") ? "skipped" : "passed";
  report.test({ file, names: [...groups, name] }, status, message, /<(flaky|rerun)/.test(test));
}

/** @param {Report} report @param {string} xml */
function reportAll(report, xml) {
  /** @type {string[]} */
  const suites = [];
  for (const [tag] of xml.matchAll(
    /<\/?testsuite\b[^>]*>|<testcase\b[^>]*?(\/>|>[^]*?<\/testcase>)/g,
  )) {
    if (tag.startsWith("<testcase")) reportCase(report, suites, tag);
    else if (tag.startsWith("</")) suites.pop();
    else if (!tag.endsWith("/>")) suites.push(attribute(tag, "name"));
  }
  if (xml.includes("</testsuites>")) report.end();
}

/** Where the project itself has the report written, if anywhere. */
function ownReportPath() {
  const settings = existsSync("bunfig.toml") ? readFileSync("bunfig.toml", "utf8") : "";
  const found =
    /--reporter-outfile[=\n](.+)/.exec(flags.join("\n")) ||
    /^[^#\n]*\bjunit\s*=\s*["'](.+?)["']/m.exec(settings);
  return found && found[1];
}

/** The arguments that run the wanted tests under this folder. None if there are no such tests. */
function selectingFlags() {
  const here = files
    .map((file) => resolve(run.root, file))
    .filter((file) => file.startsWith(`${process.cwd()}/`) && existsSync(file))
    .filter((file) => /[._](test|spec)\.[cm]?[jt]sx?$/.test(file));
  const hasPattern = flags.some((flag) => /^(-t|--test-name-pattern|--grep)/.test(flag));
  const pattern = here.length > 0 && !hasPattern && patternFor(wantedNames());
  return [...new Set(here), ...(pattern ? [`--test-name-pattern=${pattern}`] : [])];
}

/** @param {string[]} added @returns {number} */
function runBun(added) {
  const { status, signal } = spawnSync(bun, ["test", ...added, ...flags], { stdio: "inherit" });
  return signal ? 128 + constants.signals[signal] : Number(status);
}

function main() {
  const help = spawnSync(bun, ["test", "--help"], { encoding: "utf8" });
  if (!`${help.stdout}${help.stderr}`.includes("--reporter-outfile")) return runBun([]);
  const report = startReport("bun");
  const added = isSelecting ? selectingFlags() : [];
  if (isSelecting && added.length === 0) {
    report.end();
    return 0;
  }
  const own = ownReportPath();
  const path = own || join(mkdtempSync(join(__dirname, "bun-")), "junit.xml");
  if (!own) added.push("--reporter=junit", `--reporter-outfile=${path}`);
  else if (existsSync(path)) unlinkSync(path);
  const code = runBun(added);
  if (existsSync(path)) reportAll(report, readFileSync(path, "utf8"));
  return code;
}

process.exitCode = main();
