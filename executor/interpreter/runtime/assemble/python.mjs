// node python.mjs WHEELS OUTPUT: the Python interpreter's library, memory image and module.

import { mkdirSync, openSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { Image } from "../worker/image.mjs";
import { GLOBAL_PREFIX, LIBRARY_PATH } from "../worker/python.mjs";
import { PythonSystem } from "../worker/python_system.mjs";
import { forImage } from "./wasm_edit.mjs";

const RESULT = 3;
// Free heap in the image, so that a small program does not grow the memory.
const SPARE_BYTES = 1 << 20;
const WASM_PAGE_BYTES = 65536;

const [wheelFolder, output] = process.argv.slice(2);
const wasm = readFileSync("node_modules/pyodide/pyodide.asm.wasm");
const module = new WebAssembly.Module(wasm);

/**
 * Starts CPython and runs `source`. Also gives what that wrote to the descriptor RESULT.
 * @param {Record<string, string>} archives Our path for each of the guest's. @param {string} source
 */
function runPython(archives, source) {
  /** @type {Buffer[]} */
  const written = [];
  const system = new PythonSystem(module, {
    archives: new Map(Object.entries(archives).map(([seen, path]) => [seen, openSync(path, "r")])),
    read: () => 0,
    write(descriptor, bytes) {
      if (descriptor === RESULT) written.push(Buffer.from(bytes));
      else process.stderr.write(bytes.toString());
    },
    allowMemory: () => true,
  });
  const { exports } = system;
  const { bottom, top } = system.shrinkStack();
  // The heap begins where the stack ends. The constructors allocate, and restore the stack's size.
  new DataView(exports.memory.buffer).setUint32(exports.emscripten_get_sbrk_ptr(), top, true);
  exports.__wasm_call_ctors();
  system.shrinkStack();
  exports.Py_InitializeEx(0);
  exports.PyUnstable_ThreadState_SetStackProtection(
    exports.PyThreadState_Get(),
    bottom,
    top - bottom,
  );
  if (!system.execute(source)) throw new Error("Python failed");
  return { exports, result: Buffer.concat(written) };
}

/** @param {string[]} wheels */
function packLibrary(wheels) {
  const archives = {
    [LIBRARY_PATH]: "node_modules/pyodide/python_stdlib.zip",
    ...Object.fromEntries(wheels.map((name) => [`/${name}`, join(wheelFolder, name)])),
  };
  const sources = ["", "spin_sdk/"]
    .flatMap((folder) => readdirSync(`guest/python/${folder}`).map((name) => folder + name))
    .filter((name) => name.endsWith(".py"))
    .map((name) => [name, readFileSync(`guest/python/${name}`, "utf8")]);
  const parameters = [Object.keys(archives), Object.fromEntries(sources), RESULT];
  const call = `pack(${parameters.map((value) => JSON.stringify(value))})`;
  return runPython(archives, readFileSync("assemble/pack_library.py", "utf8") + call).result;
}

/** @param {string} library */
function makeImage(library) {
  const { exports, result } = runPython(
    { [LIBRARY_PATH]: library },
    `from _program import run
import _start, os, platform
_start.start()
os.write(${RESULT}, platform.python_version().encode())`,
  );
  Buffer.from(exports.memory.buffer).fill(
    0,
    exports.emscripten_stack_get_end(),
    exports.emscripten_stack_get_base(),
  );
  const image = Image.of(exports.memory);
  // Every byte is rewritten after each call, so the memory is no larger than it must be.
  image.size = Math.ceil((exports.sbrk(0) + SPARE_BYTES) / WASM_PAGE_BYTES) * WASM_PAGE_BYTES;
  return { image, version: result.toString() };
}

/** @param {string} name @param {Buffer | string} content */
const write = (name, content) => writeFileSync(join(output, name), content);

mkdirSync(output, { recursive: true });
const wheels = readdirSync(wheelFolder).sort();
write("library.zip", packLibrary(wheels));
const { image, version } = makeImage(join(output, "library.zip"));
write("memory.bin", image.bytes);
write("memory.json", JSON.stringify({ size: image.size, spans: image.spans }));
const keep = [
  "memory",
  "__indirect_function_table",
  "malloc",
  "PyRun_SimpleString",
  "emscripten_stack_init",
  "emscripten_stack_get_end",
  "emscripten_stack_set_limits",
  "_emscripten_stack_restore",
];
write(
  "python.wasm",
  forImage(wasm, { memoryBytes: image.size, keep, globalPrefix: GLOBAL_PREFIX }),
);
const libraries = wheels.map((name) => name.split("-", 2).join(" "));
write("contents.json", JSON.stringify({ version: `CPython ${version}`, libraries }));
