// Loaded through NODE_OPTIONS into each Node.js process of the test command. It offers the process
// to every `*.hook.cjs` beside it, and so must stay cheap for the many that run no tests.
"use strict";

const fs = require("fs");
const path = require("path");

/**
 * @typedef {object} Program
 * @property {string} script The real path of the main script. Empty if there is none.
 * @property {(name: string) => boolean} imports Whether the main script is one of the project's
 *   own, and it or a file that it names imports this module.
 */

const SPECIFIER = /(?:\brequire\s*\(|\bimport\s*\(?|\bfrom)\s*["']([^"'\n]+)["']/g;

/** @param {string} file @returns {string[]} */
function specifiersIn(file) {
  try {
    const text = fs.readFileSync(require.resolve(file), "utf8");
    return Array.from(text.matchAll(SPECIFIER), (match) => match[1]);
  } catch {
    return []; // The program itself will say so, if it matters.
  }
}

/** What a file imports, directly or through the files that it names. @param {string} file */
function importsOf(file) {
  const direct = specifiersIn(file);
  const nearby = direct.filter((name) => name.startsWith("."));
  return direct.concat(nearby.flatMap((name) => specifiersIn(path.resolve(file, "..", name))));
}

function mainScript() {
  try {
    return process.argv.length > 1 ? require.resolve(process.argv[1]) : "";
  } catch {
    return "";
  }
}

/** @returns {Program} */
function thisProgram() {
  const script = mainScript();
  const isOwn = script !== "" && !/\/(node_modules|corepack)\//.test(script);
  const imports = isOwn ? importsOf(script) : [];
  return { script, imports: (name) => imports.includes(name) };
}

exports.importsOf = importsOf;

if (process.env.NODE_OPTIONS?.includes(__filename) && require("worker_threads").isMainThread) {
  const program = thisProgram();
  for (const name of fs.readdirSync(__dirname)) {
    if (name.endsWith(".hook.cjs")) require(`./${name}`).attach(program);
    if (!process.env.NODE_OPTIONS?.includes(__filename)) break; // That framework has started.
  }
}
