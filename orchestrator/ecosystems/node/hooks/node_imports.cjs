// What can be told of a file's imports without running it.
"use strict";

const { readFileSync } = require("fs");
const { resolve } = require("path");

const SPECIFIER = /(?:\brequire\s*\(|\bimport\s*\(?|\bfrom)\s*["']([^"'\n]+)["']/g;

/** @param {string} file @returns {string[]} */
function specifiersIn(file) {
  try {
    const text = readFileSync(require.resolve(file), "utf8");
    return Array.from(text.matchAll(SPECIFIER), (match) => match[1]);
  } catch {
    return []; // The program itself will say so, if it matters.
  }
}

/** The paths that a file imports, as it writes them but absolute. @param {string} file */
function pathsNamedBy(file) {
  return specifiersIn(file)
    .filter((name) => name.startsWith("."))
    .map((name) => resolve(file, "..", name));
}

/** What a file imports, directly or through the files that it names. @param {string} file */
function importsOf(file) {
  return [file, ...pathsNamedBy(file)].flatMap(specifiersIn);
}

/** The file, and all that it leads to by relative imports. @param {string} file */
function filesBehind(file) {
  const files = new Set([resolve(file)]);
  for (const next of files) for (const path of pathsNamedBy(next)) files.add(path);
  return [...files];
}

module.exports = { filesBehind, importsOf };
