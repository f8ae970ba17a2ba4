// The ways in which a hook gets inside a framework.
"use strict";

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
  owner[name] = function (/** @type {any[]} */ ...args) {
    return replacement(() => Reflect.apply(original, this, args), this, args);
  };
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

/** The flags that this process was given, up to any `--`. */
function ownFlags() {
  const end = process.argv.indexOf("--");
  return process.argv.slice(2, end < 0 ? undefined : end);
}

/** @param {string[]} flags */
function addFlags(flags) {
  process.argv.splice(2 + ownFlags().length, 0, ...flags);
}

module.exports = { addFlags, ownFlags, whenLoaded, wrap };
