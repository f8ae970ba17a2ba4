import { format, inspect } from "node-inspect-extracted";

import { host } from "./host.mjs";

Object.assign(inspect.defaultOptions, { depth: 6 });

/** Prints as Node does. @param {1 | 2} descriptor Of all but warnings and errors. */
export function makeConsole(descriptor) {
  /** @param {unknown[]} values */
  const log = (...values) => host.print(descriptor, `${format(...values)}\n`);
  /** @param {unknown[]} values */
  const error = (...values) => host.print(2, `${format(...values)}\n`);
  /** @type {Map<string, number>} */
  const starts = new Map();
  return {
    log,
    info: log,
    debug: log,
    table: log,
    group: log,
    groupEnd() {},
    error,
    warn: error,
    trace: error,
    /** @param {unknown} value @param {object} [options] */
    dir: (value, options) => log(inspect(value, options)),
    /** @param {unknown} condition @param {unknown[]} values */
    assert(condition, ...values) {
      if (!condition) error("Assertion failed", ...values);
    },
    time: (label = "default") => void starts.set(label, performance.now()),
    timeEnd: (label = "default") =>
      log(`${label}: ${(performance.now() - (starts.get(label) ?? NaN)).toFixed(3)}ms`),
  };
}
