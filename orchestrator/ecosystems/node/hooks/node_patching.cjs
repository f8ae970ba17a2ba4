// The ways in which a hook gets inside a framework.
"use strict";

const { ChildProcess } = require("child_process");
const { statSync } = require("fs");
const Module = require("module");

/**
 * Has `replacement` called in place of a method, with a function that makes the original call.
 * @param {any} owner
 * @param {string} name
 * @param {(proceed: () => any, self: any, args: any[]) => any} replacement
 */
function wrap(owner, name, replacement) {
  const original = owner[name];
  if (typeof original !== "function") return;
  // A proxy has the original's name, length and properties.
  owner[name] = new Proxy(original, {
    apply: (_, self, args) => replacement(() => Reflect.apply(original, self, args), self, args),
  });
}

/**
 * Hands over the exports of each CommonJS file that matches, before its importer gets them.
 * @param {RegExp} file
 * @param {(exports: any) => void} use
 */
function whenLoaded(file, use) {
  wrap(Module.prototype, "load", (proceed, module) => {
    proceed();
    if (file.test(module.filename)) use(module.exports);
  });
}

/**
 * Stands between this process and each that it starts. The options may be changed.
 * @param {(proceed: () => any, child: any, options: {args: string[], envPairs: string[]}) => any} replacement
 */
function whenSpawning(replacement) {
  wrap(ChildProcess.prototype, "spawn", (proceed, child, [options]) =>
    replacement(proceed, child, options),
  );
}

/** The last of these words that names a file. Empty if none does. @param {string[]} words */
function lastFileAmong(words) {
  const isFile = (/** @type {string} */ word) => {
    try {
      return statSync(word).isFile();
    } catch {
      return false;
    }
  };
  return words.filter(isFile).pop() || "";
}

/** Maps a value, or what a promise gives. @param {any} value @param {(value: any) => any} map */
function mapResult(value, map) {
  return value && typeof value.then === "function" ? value.then(map) : map(value);
}

module.exports = { lastFileAmong, mapResult, whenLoaded, whenSpawning, wrap };
