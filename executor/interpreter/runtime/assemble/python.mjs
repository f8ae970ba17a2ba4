// node python.mjs WHEELS OUTPUT: the Python interpreter's module, library and images. WHEELS is
// where pip installed the libraries.

import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { LIBRARY_NAME, libraryWith } from "../worker/python_installation.mjs";
import { PythonSystem } from "../worker/python_system.mjs";
import { MEMORY_BYTES, RESULT, resultOf, writeStart } from "./python_steps.mjs";
import { addWheels } from "./site.mjs";
import { EditedModule } from "./wasm_edit.mjs";

const SPARE_BYTES = 1 << 20;

const [wheelFolder, output] = process.argv.slice(2);
const wasm = readFileSync("node_modules/pyodide/pyodide.asm.wasm");
const module = new WebAssembly.Module(wasm);

/** Starts CPython and runs `source`. @param {string} archive The standard library. @param {string} source */
function runPython(archive, source) {
  const system = new PythonSystem(module, MEMORY_BYTES);
  const result = resultOf(system, libraryWith(archive), () => {
    const { exports } = system;
    const { bottom, top } = system.shrinkStack();
    // The heap begins where the stack ends. The constructors allocate, and restore the stack's size.
    system.memory.put32(exports.emscripten_get_sbrk_ptr(), top);
    exports.__wasm_call_ctors();
    system.shrinkStack();
    exports.Py_InitializeEx(0);
    exports.PyUnstable_ThreadState_SetStackProtection(
      exports.PyThreadState_Get(),
      bottom,
      top - bottom,
    );
    return system.execute(source);
  });
  return { system, result };
}

function packLibrary() {
  const sources = Object.fromEntries(
    ["", "spin_sdk/"]
      .flatMap((folder) => readdirSync(`guest/python/${folder}`).map((name) => folder + name))
      .filter((name) => name.endsWith(".py"))
      .map((name) => [name, readFileSync(`guest/python/${name}`, "utf8")]),
  );
  const call = `pack("/lib/${LIBRARY_NAME}", ${JSON.stringify(sources)})`;
  return runPython("node_modules/pyodide/python_stdlib.zip", sources["_assemble.py"] + call).result;
}

/** @param {string} name @param {Buffer | string} content */
const write = (name, content) => writeFileSync(join(output, name), content);

rmSync(output, { recursive: true, force: true });
mkdirSync(output, { recursive: true });
write("library.zip", packLibrary());
const { system, result: version } = runPython(
  join(output, "library.zip"),
  `from _program import run
import _start, os, platform
os.write(${RESULT}, platform.python_version().encode())
_start.start()`,
);
const edited = new EditedModule(wasm);
edited.leaveMemoryToImage(writeStart(system, output, "plain", SPARE_BYTES));
edited.closeValueTables();
write("python.wasm", edited.bytes());
write("exports.json", JSON.stringify(edited.exports));
write("site.bin", "");
write("site.json", "[]");
addWheels(wheelFolder, output, `CPython ${version}`);
