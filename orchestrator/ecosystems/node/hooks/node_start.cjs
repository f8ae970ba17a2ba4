// Offers this process to every `*.hook.cjs` beside this file, and so must stay cheap for the many
// that run no tests. A hook's `prepare` is called once, and its `attach` for each main script.
"use strict";

const { readdirSync } = require("fs");
const { importsOf } = require("./node_imports.cjs");
const { wrap } = require("./node_patching.cjs");
const { isUnclaimed } = require("./node_report.cjs");

/**
 * @typedef {object} Program
 * @property {string} script The real path of the main script. Empty if there is none.
 * @property {(name: string) => boolean} imports Whether the main script is one of the project's
 *   own, and it or a file that it names imports this module.
 */

function mainScript() {
  try {
    return process.argv.length > 1 ? require.resolve(process.argv[1]) : "";
  } catch {
    return "";
  }
}

function start() {
  /** @type {{prepare?: () => void, attach?: (program: Program) => void}[]} */
  const hooks = readdirSync(__dirname)
    .filter((name) => name.endsWith(".hook.cjs"))
    .map((name) => require(`./${name}`));
  /** @type {string | undefined} */
  let offered;
  const offer = () => {
    const script = mainScript();
    if (script === offered) return;
    offered = script;
    const isOwn = script !== "" && !/\/(node_modules|corepack)\//.test(script);
    const imports = isOwn ? importsOf(script) : [];
    for (const { attach } of hooks) {
      if (attach && isUnclaimed()) attach({ script, imports: (name) => imports.includes(name) });
    }
  };
  offer();
  if (!isUnclaimed()) return;
  for (const { prepare } of hooks) if (prepare) prepare();
  // Wrappers such as ts-node and nyc up to 14 go on to make another script the main one.
  wrap(require("module"), "runMain", (proceed) => {
    offer();
    return proceed();
  });
}

if (isUnclaimed() && require("worker_threads").isMainThread) start();
