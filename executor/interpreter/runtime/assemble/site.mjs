// Adds wheels to a Python interpreter's folder: ours in the build, and later the operator's.

import { createHash } from "node:crypto";
import { appendFileSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";

import { Installation } from "../worker/python_installation.mjs";
import { PythonMachine } from "../worker/python_machine.mjs";
import { MEMORY_BYTES, resultOf, writeStart } from "./python_steps.mjs";
import { EditedModule } from "./wasm_edit.mjs";

/** @typedef {import("../worker/python_installation.mjs").Distribution} Distribution */

// Arrays of a million numbers then need no new instance.
const SPARE_BYTES = 16 << 20;
const UNUSED =
  /^(\.\.|bin)\/|\/tests\/|^sqlalchemy\/testing\/|(?<!\/__init__)\.pyi$|\.(a|c|h|pyx|pxd|pyc)$|\/RECORD$/;
const NATIVE = /\.so(\.\d+)*$/;
const WASM_MAGIC = "\0asm";
// They come first in the image. guest/python/_program.py seeds numpy anew, and pydantic draws only
// the keys of its hash tables.
const MAY_DRAW = ["numpy", "pydantic_core", "pydantic"];
// What the worker and these steps take from the interpreter.
const OWN_USES = [
  ...["memory", "__indirect_function_table", "malloc", "calloc", "sbrk", "__dl_seterr"],
  ...["emscripten_stack_init", "emscripten_stack_get_end", "emscripten_stack_get_base"],
  ...["emscripten_stack_set_limits", "_emscripten_stack_restore", "PyRun_SimpleString"],
];

/** CPython, with guest/python/_assemble.py at hand. */
class Assembler {
  #library;

  /** @param {Installation} installation */
  constructor(installation) {
    this.#library = installation.library;
    this.system = new PythonMachine(installation, installation.start("plain"), MEMORY_BYTES).system;
    this.#run("import _assemble");
  }

  /** @param {string} name @param {string[]} parameters @param {Buffer} [source] */
  call(name, parameters, source) {
    const files = source ? [{ name: "source", content: source }] : [];
    return this.#run(`_assemble.${name}(*${JSON.stringify(parameters)})`, files);
  }

  /** @param {string} code @param {import("../worker/files.mjs").NamedFile[]} [files] */
  #run(code, files) {
    return resultOf(this.system, this.#library, () => this.system.execute(code), files);
  }
}

/**
 * One that has the name of an earlier one replaces it. Throws what is wrong with a wheel.
 * @param {string} installed Where pip or uv put them. @param {string} folder @param {string} version
 */
export function addWheels(installed, folder, version) {
  /** @param {string} name @param {unknown} value */
  const write = (name, value) => writeFileSync(join(folder, name), JSON.stringify(value));
  const before = new Installation(folder);
  const compiler = new Assembler(before);
  const added = readdirSync(installed)
    .filter((name) => name.endsWith(".dist-info"))
    .map((info) => pack(installed, info, join(folder, "site.bin"), compiler));
  const kept = before.distributions.filter((old) => !added.some(({ name }) => name === old.name));
  const distributions = [...kept, ...added].sort((a, b) => (a.name < b.name ? -1 : 1));
  write("site.json", distributions);

  exportWhatIsUsed(folder);
  const installation = new Installation(folder);
  // One that was kept may no longer work with those that were added.
  const linking = [...added, ...kept].flatMap((each) => modulesThatLink(installation, each));
  const first = MAY_DRAW.filter((name) => linking.includes(name));
  const { system } = preload(installation, [...new Set([...first, ...linking])]);
  writeStart(system, folder, "native", SPARE_BYTES, { modules: linking });

  const libraries = distributions.map((each) => `${each.name} ${each.version}`);
  // What is made from this folder is kept under a key that has this file in it.
  const digest = createHash("sha256");
  for (const name of ["plain.bin", "site.bin"]) digest.update(readFileSync(join(folder, name)));
  write("contents.json", { version, libraries, digest: digest.digest("hex") });
}

/** All of CPython's exports would double the time for a new instance. @param {string} folder */
function exportWhatIsUsed(folder) {
  const installation = new Installation(folder);
  const { paths, open } = installation.natives;
  const imports = paths.flatMap((path) => WebAssembly.Module.imports(open(path).module));
  const used = new Set([...OWN_USES, ...imports.map(({ name }) => name)]);
  /** @type {import("./wasm_edit.mjs").Export[]} */
  const exports = installation.json("exports.json");
  const edited = new EditedModule(readFileSync(join(folder, "python.wasm")));
  edited.exports = exports.filter(({ name }) => used.has(name));
  writeFileSync(join(folder, "python.wasm"), edited.bytes());
  writeFileSync(join(folder, "slots.json"), JSON.stringify(edited.slots()));
}

/**
 * Appends its files to `archive`, with bytecode in place of source.
 * @param {string} installed @param {string} info Its `.dist-info` folder.
 * @param {string} archive @param {Assembler} compiler @returns {Distribution}
 */
function pack(installed, info, archive, compiler) {
  /** @param {Buffer} bytes @returns {import("../worker/python_installation.mjs").Span} */
  const append = (bytes) => {
    const offset = statSync(archive).size;
    appendFileSync(archive, bytes);
    return [offset, bytes.length];
  };
  /** @type {Pick<Distribution, "files" | "natives">} */
  const { files, natives } = { files: {}, natives: {} };
  for (const path of recordedPaths(join(installed, info)).filter((path) => !UNUSED.test(path))) {
    const content = readFileSync(join(installed, path));
    if (!NATIVE.test(path)) {
      const bytecode = path.endsWith(".py") && compiler.call("compile_source", [path], content);
      if (bytecode && bytecode.length > 0) files[`${path}c`] = append(bytecode);
      else files[path] = append(content);
    } else if (content.toString("latin1", 0, WASM_MAGIC.length) === WASM_MAGIC) {
      const edited = new EditedModule(content);
      natives[path] = { ...edited.layout(), span: append(edited.bytes()) };
    }
  }
  const code = [
    ...Object.keys(files).filter((path) => path.endsWith(".pyc")),
    ...Object.keys(natives),
  ];
  const modules = code.flatMap((path) => /^[A-Za-z_]\w*(?=\/|\.[^/]*$)/.exec(path) ?? []);
  const [name, version] = posix.basename(info, ".dist-info").split("-");
  const normal = name.toLowerCase().replace(/[_.]+/g, "-");
  return { name: normal, version, modules: [...new Set(modules)], files, natives };
}

/** The first column of its RECORD, which is CSV. @param {string} info */
function recordedPaths(info) {
  return readFileSync(join(info, "RECORD"), "utf8")
    .split(/\r?\n/)
    .filter((line) => line !== "")
    .map((line) => line.replace(/,[^,]*,[^,]*$/, ""))
    .map((path) => (path.startsWith('"') ? path.slice(1, -1).replaceAll('""', '"') : path));
}

/**
 * Those of its modules that load native code, its own or another's. Throws if none can be imported.
 * @param {Installation} installation @param {Distribution} distribution
 */
function modulesThatLink(installation, { name, version, modules }) {
  const trials = modules.map((module) => {
    const assembler = new Assembler(installation);
    try {
      const failure = assembler.call("try_import", [module]).toString();
      return { module, failure, links: assembler.system.linker.hasLoaded };
    } catch (trap) {
      return { module, failure: String(trap), links: false };
    }
  });
  if (trials.length > 0 && trials.every(({ failure }) => failure !== "")) {
    throw new Error(`${name} ${version} cannot be imported: ${trials[0].failure}`);
  }
  return trials.filter(({ failure, links }) => failure === "" && links).map(({ module }) => module);
}

/**
 * A module that draws random bytes as it is imported is left out, or all programs would share them.
 * @param {Installation} installation @param {string[]} modules @returns {Assembler}
 */
function preload(installation, modules) {
  const assembler = new Assembler(installation);
  for (const module of modules) {
    const { draws } = assembler.system;
    assembler.call("preload", [module]);
    if (assembler.system.draws > draws && !MAY_DRAW.includes(module)) {
      const others = modules.filter((other) => other !== module);
      return preload(installation, others);
    }
  }
  assembler.call("finish_image", []);
  return assembler;
}
