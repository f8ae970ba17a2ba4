// Runs inside QuickJS before any program: defines the globals, and exports what the worker calls.

import "./atomics.mjs";
import "./url.mjs";

import { inspect } from "node-inspect-extracted";

import { makeConsole } from "./console.mjs";
import { fetch, Request, Response } from "./fetch.mjs";
import { host } from "./host.mjs";
import { awaitTimer, timerGlobals } from "./timers.mjs";

export { addPackages, moduleSource } from "./packages.mjs";

Object.assign(globalThis, timerGlobals, { fetch, Request, Response, self: globalThis });

// The engine's own generator has its seed in the image, so every program would draw the same.
const randomWords = new Uint32Array(1024);
let wordsLeft = 0;
Math.random = function random() {
  if (wordsLeft === 0) wordsLeft = crypto.getRandomValues(randomWords).length;
  return ((randomWords[--wordsLeft] >>> 11) * 2 ** 32 + randomWords[--wordsLeft]) / 2 ** 53;
};

// As in V8, a stack begins with its error, which is what the console and many libraries expect.
Error.prepareStackTrace = (error, frames) =>
  frames
    .filter((frame) => frame.getFileName() && frame.getFileName() !== "globals.js")
    .map((frame) => {
      const place = [frame.getFileName(), frame.getLineNumber(), frame.getColumnNumber()];
      return `\n    at ${frame.getFunctionName() ?? "<anonymous>"} (${place.join(":")})`;
    })
    .reduce((stack, line) => stack + line, `${error.name}: ${error.message}`);

let errorPrefix = "";

/** A handler's stdout is its response, so what it logs goes to stderr. @param {boolean} isHandler */
export function prepare(isHandler) {
  Object.assign(globalThis, { console: makeConsole(isHandler ? 2 : 1) });
  if (isHandler) errorPrefix = "handler_error: ";
}

/** Ends the call with what the program threw. @param {unknown} thrown */
export function fail(thrown) {
  if (!(thrown instanceof Error))
    return host.end(`${errorPrefix}uncaught ${inspect(thrown)}`, null);
  const summary = `${thrown.name}: ${thrown.message}`;
  const frames = String(thrown.stack)
    .split("\n")
    .filter((line) => /^\s+at /.test(line));
  host.end(errorPrefix + summary, `${[summary, ...frames].join("\n")}\n`);
}

/**
 * Ends the call once the module has run, and has answered its request if there is one.
 * @param {Promise<{ default?: any }>} module @param {string} input
 */
export async function follow(module, input) {
  try {
    const exports = await module;
    if (input !== "") await answer(exports.default, JSON.parse(input));
    host.end(null, null);
  } catch (thrown) {
    fail(thrown);
  }
}

/**
 * @param {{ fetch?: (request: Request) => unknown } | undefined} handler
 * @param {{ method: string, uri: string, headers: Record<string, string>, body: string }} input
 */
async function answer(handler, { method, uri, headers, body }) {
  if (typeof handler?.fetch !== "function") {
    throw new TypeError("with `input`, the code must `export default { fetch(request) {...} }`");
  }
  const request = new Request(`http://localhost${uri}`, { method, headers, body: body || null });
  const response = await handler.fetch(request);
  if (!(response instanceof Response)) throw new TypeError("fetch(request) must return a Response");
  host.print(1, `HTTP ${response.status}\n${await response.text()}`);
}

/** False if there is none. */
export function fireNextTimer() {
  const fire = awaitTimer();
  try {
    fire?.();
  } catch (thrown) {
    fail(thrown);
  }
  return fire !== null;
}
