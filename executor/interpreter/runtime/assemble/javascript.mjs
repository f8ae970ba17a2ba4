// node javascript.mjs OUTPUT: QuickJS, with its globals and libraries as bytecode.

import { build } from "esbuild";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, parse } from "node:path";
import { CompileFlags, EvalFlags, QuickJS } from "quickjs-wasi";

import { EXTENSIONS } from "../worker/javascript.mjs";

const LIBRARIES =
  "cheerio date-fns dayjs js-yaml lodash nanoid node-html-parser ulidx uuid zod".split(" ");

const [output] = process.argv.slice(2);
const engine = "node_modules/quickjs-wasi/quickjs.wasm";
const vm = await QuickJS.create({ wasm: readFileSync(engine) });

/**
 * Writes a script whose value is the module's namespace.
 * @param {string} name @param {string} source
 */
async function compile(name, source) {
  const { outputFiles } = await build({
    stdin: { contents: source, resolveDir: "." },
    bundle: true,
    format: "iife",
    globalName: "bundle",
    banner: { js: "(() => {" },
    footer: { js: "return bundle; })()" },
    minifySyntax: true,
    target: "es2023",
    write: false,
  });
  const flags = CompileFlags.STRIP_SOURCE;
  const bytecode = vm.compile(outputFiles[0].text, `${name}.js`, EvalFlags.TYPE_GLOBAL, flags);
  writeFileSync(join(output, `${name}.bin`), bytecode);
  return `${name}.bin`;
}

mkdirSync(output, { recursive: true });
copyFileSync(engine, join(output, "quickjs.wasm"));
for (const name of EXTENSIONS) {
  copyFileSync(
    `node_modules/quickjs-wasi/extensions/${name}/${name}.so`,
    join(output, `${name}.so`),
  );
}
await compile("globals", 'export * from "./guest/javascript/main.mjs";');

const plugins = readdirSync("node_modules/dayjs/plugin").filter((file) => file.endsWith(".js"));
/** The file of each specifier. @type {Record<string, string>} */
const files = {};
for (const name of [...LIBRARIES, ...plugins.map((file) => `dayjs/plugin/${parse(file).name}`)]) {
  const spellings = name.includes("/") ? [name, `${name}.js`] : [name];
  const source = `import * as all from "${name}"; export default {${spellings.map((key) => `"${key}": all`)}};`;
  const file = await compile(name.replaceAll("/", "-"), source);
  for (const spelling of spellings) files[spelling] = file;
}
writeFileSync(join(output, "libraries.json"), JSON.stringify(files));

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const libraries = LIBRARIES.map((name) => `${name} ${dependencies[name]}`);
const version = `QuickJS-ng ${vm.versions.quickjs}`;
writeFileSync(join(output, "contents.json"), JSON.stringify({ version, libraries }));
