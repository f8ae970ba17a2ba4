// Which tests are wanted. Each answer errs towards running a test, since the orchestrator narrows
// the report afterwards.
"use strict";

const { basename } = require("path");
const { filesBehind } = require("./node_imports.cjs");
const { idOf, projectPath, run } = require("./node_report.cjs");

// The orchestrator shortens longer ids.
const SURE_LENGTH = 200;

// What marks a repeated id, and a failure of Mocha's hooks, which takes the suite's tests to show.
const ENDING = / \(\d+\)$| > "(before|after) (all|each)" hook.*/s;

const ids = run.ids.map((id) => id.replace(ENDING, "").slice(0, SURE_LENGTH));
// An id that starts with no file may come of any test.
const isSelecting =
  run.files.length + ids.length > 0 && ids.every((id) => /^[^>]*\.\w+( \[.*\])?( > |$)/.test(id));
/** The files that are wanted, in whole or in part. */
const files = [...run.files, ...ids.map((id) => id.split(" > ")[0].replace(/ \[.*\]$/, ""))];

/** @param {string} file */
function wantsFile(file) {
  const path = projectPath(file);
  return !isSelecting || files.includes(path) || ids.some((id) => id.startsWith(`${path} > `));
}

/**
 * For a framework whose ids name the file that declares a test, which may be one that this file
 * imports, or the source that it was compiled from.
 * @param {string} file
 */
function mayLeadToWanted(file) {
  const stemOf = (/** @type {string} */ path) => basename(path).replace(/\.[cm]?[jt]sx?$/, "");
  const stems = new Set(files.map(stemOf));
  return !isSelecting || filesBehind(file).some((path) => stems.has(stemOf(path)));
}

/** Whether the test is wanted, or holds one that is. @param {import("./node_report.cjs").Place} place */
function wantsTest(place) {
  if (!isSelecting || run.files.includes(projectPath(place.file))) return true;
  const own = idOf(place).replace(/ \(\d+\)$/, "");
  const holds = (/** @type {string} */ outer, /** @type {string} */ inner) =>
    `${inner} > `.startsWith(`${outer} > `);
  return (
    ids.some((id) => holds(id, own.slice(0, SURE_LENGTH)) || holds(own, id)) ||
    run.controls.some((name) => own.includes(name))
  );
}

/**
 * The names of each wanted test, from the outermost group inwards. The last may be cut short.
 * @param {string} [file] Only this file's.
 * @returns {string[][] | undefined} None if names do not decide, as when a whole file is wanted.
 */
function wantedNames(file) {
  const isHere = (/** @type {string} */ name) => !file || name.startsWith(projectPath(file));
  const names = ids.filter(isHere).map((id) => id.split(" > ").slice(1));
  if (
    !isSelecting ||
    names.length === 0 ||
    names.some((one) => one.length === 0) ||
    run.files.some(isHere)
  )
    return;
  return [...names, ...run.controls.map((name) => [name])];
}

/**
 * The source of a regular expression that finds these tests, however their names are joined.
 * @param {string[][] | undefined} tests
 */
function patternFor(tests) {
  const patternOf = (/** @type {string[]} */ names) =>
    names
      .flatMap((name) => name.split(/[\s>\ufffd]+/))
      .filter(Boolean)
      .map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"))
      .join("\\W+");
  return tests && `(?:${tests.map(patternOf).join("|")})`;
}

module.exports = {
  files,
  isSelecting,
  mayLeadToWanted,
  patternFor,
  wantedNames,
  wantsFile,
  wantsTest,
};
