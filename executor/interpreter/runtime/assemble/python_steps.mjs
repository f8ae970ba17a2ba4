// What both steps that run CPython at build time share.

import { writeFileSync } from "node:fs";
import { join } from "node:path";

import { FileTree } from "../worker/files.mjs";
import { Image } from "../worker/image.mjs";
import { WASM_PAGE_BYTES } from "../worker/python_system.mjs";

/** @typedef {import("../worker/python_system.mjs").PythonSystem} PythonSystem */

export const RESULT = 3;
export const MEMORY_BYTES = 1 << 30;
const FILE_LIMITS = { files: 32, fileBytes: 16 << 20 };

/**
 * Gives what `work` had CPython write to the descriptor RESULT.
 * @param {PythonSystem} system @param {import("../worker/files.mjs").Folder} library
 * @param {() => boolean} work @param {import("../worker/files.mjs").NamedFile[]} files
 */
export function resultOf(system, library, work, files = []) {
  /** @type {Buffer[][]} */
  const [result, printed] = [[], []];
  system.files.attach(new FileTree(files, FILE_LIMITS, library), {
    read: () => 0,
    write: (descriptor, bytes) =>
      (descriptor === RESULT ? result : printed).push(Buffer.from(bytes)),
  });
  if (!work()) throw new Error(`Python failed: ${Buffer.concat(printed)}`);
  return Buffer.concat(result);
}

/**
 * Writes what Installation.start reads, and gives the size of the memory.
 * @param {PythonSystem} system @param {string} folder @param {"plain" | "native"} name
 * @param {number} spareBytes Free heap, so that most programs do not grow the memory.
 * @param {object} notes
 */
export function writeStart({ exports, linker }, folder, name, spareBytes, notes = {}) {
  const stack = [exports.emscripten_stack_get_end(), exports.emscripten_stack_get_base()];
  Buffer.from(exports.memory.buffer).fill(0, ...stack);
  const { spans, bytes } = Image.of(exports.memory);
  // Every byte is rewritten after each call, so the memory is no larger than it must be.
  const size = Math.ceil((exports.sbrk(0) + spareBytes) / WASM_PAGE_BYTES) * WASM_PAGE_BYTES;
  const placements = linker.placements();
  writeFileSync(join(folder, `${name}.bin`), bytes);
  writeFileSync(
    join(folder, `${name}.json`),
    JSON.stringify({ size, spans, placements, ...notes }),
  );
  return size;
}
