// Packages come as scripts, and each is imported through a module that only hands on its exports.
// That way `import { chunk } from "lodash"` works although lodash is CommonJS.

import * as fs from "./fs.mjs";
import * as store from "./store.mjs";

const KEY = "fixrunner.packages";
/** @type {Map<string, object>} */
const packages = new Map([["@spinframework/spin-kv", store]]);
for (const prefix of ["", "node:"]) {
  packages.set(`${prefix}fs`, fs).set(`${prefix}fs/promises`, fs.promises);
}
Object.defineProperty(globalThis, Symbol.for(KEY), { value: packages });

/** @param {{ default: Record<string, object> }} bundle Namespaces by specifier. */
export function addPackages(bundle) {
  for (const [name, namespace] of Object.entries(bundle.default)) {
    if (!packages.has(name)) packages.set(name, namespace);
  }
}

/** Empty if there is no such package. @param {string} name */
export function moduleSource(name) {
  const namespace = packages.get(name);
  if (!namespace) return "";
  const names = Object.keys(namespace).map((key) => JSON.stringify(key));
  return `
    const all = globalThis[Symbol.for("${KEY}")].get(${JSON.stringify(name)});
    const {${names.map((key, index) => `${key}: _${index}`)}} = all;
    export {${names.map((key, index) => `_${index} as ${key}`)}};
    ${names.includes('"default"') ? "" : "export default all;"}`;
}
