// Edits the sections of a Wasm module, as the specification's binary format lays them out.

import { GLOBAL_PREFIX } from "../worker/python_linker.mjs";

const [TABLE, MEMORY, GLOBAL, EXPORT, ELEMENT, DATA, DATA_COUNT] = [4, 5, 6, 7, 9, 11, 12];
const [FUNCTION_KIND, GLOBAL_KIND] = [0, 3];
const [EXTERNREF, HAS_MAXIMUM] = [0x6f, 1];
const [END, GLOBAL_GET, I32_CONST, I64_CONST, F32_CONST, F64_CONST, REF_NULL, REF_FUNC] = [
  0x0b, 0x23, 0x41, 0x42, 0x43, 0x44, 0xd0, 0xd2,
];
// The parts of the section `dylink.0`, in the linking conventions of WebAssembly's tools.
const [MEMORY_INFO, NEEDED] = [1, 2];
const HEADER_BYTES = 8;

/**
 * @typedef {{ id: number, content: Buffer }} Section
 * @typedef {{ name: string, kind: number, index: number }} Export
 */

class Reader {
  /** @param {Buffer} bytes */
  constructor(bytes) {
    this.rest = bytes;
  }

  /** @param {number} size */
  take(size) {
    const taken = this.rest.subarray(0, size);
    this.rest = this.rest.subarray(size);
    return taken;
  }

  /** An unsigned LEB128. */
  number() {
    const digits = this.take(this.rest.findIndex((byte) => byte < 0x80) + 1);
    return digits.reduceRight((value, digit) => value * 0x80 + (digit & 0x7f), 0);
  }

  sized() {
    return this.take(this.number());
  }

  /** The constant that an expression begins with, or else 0. */
  expression() {
    const start = new Reader(this.rest);
    for (let code; (code = this.take(1)[0]) !== END; ) {
      if ([GLOBAL_GET, I32_CONST, I64_CONST, REF_NULL, REF_FUNC].includes(code)) this.number();
      if (code === F32_CONST || code === F64_CONST) this.take(code === F32_CONST ? 4 : 8);
      if (code === undefined) throw new Error("an expression has no end");
    }
    return start.take(1)[0] === I32_CONST ? start.number() : 0;
  }

  /** Reads the rest as ids and contents. */
  sections() {
    /** @type {Section[]} */
    const sections = [];
    while (this.rest.length > 0) sections.push({ id: this.number(), content: this.sized() });
    return sections;
  }

  /** @template T @param {() => T} readItem */
  list(readItem) {
    return Array.from({ length: this.number() }, readItem);
  }
}

/** @param {number} value @returns {Buffer} */
function number(value) {
  if (value < 0x80) return Buffer.of(value);
  return Buffer.concat([Buffer.of(0x80 | (value & 0x7f)), number(value >>> 7)]);
}

/** @param {Buffer} bytes */
const sized = (bytes) => Buffer.concat([number(bytes.length), bytes]);

/** An empty list if there is none. @param {Section[]} sections @param {number} wanted */
const readerOf = (sections, wanted) =>
  new Reader(sections.find(({ id }) => id === wanted)?.content ?? number(0));

/** A module whose state can all be put back, since it exports each of its mutable globals. */
export class EditedModule {
  #header;
  #sections;
  #module;

  /** @param {Buffer} wasm */
  constructor(wasm) {
    this.#module = new WebAssembly.Module(new Uint8Array(wasm));
    this.#header = wasm.subarray(0, HEADER_BYTES);
    this.#sections = new Reader(wasm.subarray(HEADER_BYTES)).sections();
    const section = readerOf(this.#sections, EXPORT);
    /** `bytes` adds the mutable globals. @type {Export[]} */
    this.exports = section.list(() => ({
      name: section.sized().toString(),
      kind: section.number(),
      index: section.number(),
    }));
  }

  /** Makes it start from an image: its memory has that size, and it has no data. @param {number} memoryBytes */
  leaveMemoryToImage(memoryBytes) {
    this.#replace(MEMORY, Buffer.concat([Buffer.of(1, 0), number(memoryBytes >>> 16)]));
    this.#sections = this.#sections.filter(({ id }) => id !== DATA && id !== DATA_COUNT);
  }

  /** Leaves no room in its tables of JavaScript values, which no image could put back. */
  closeValueTables() {
    const section = readerOf(this.#sections, TABLE);
    const tables = section.list(() => {
      const [type, flags] = section.take(2);
      const limits = [section.number()];
      if (flags & HAS_MAXIMUM) limits.push(section.number());
      if (type === EXTERNREF) return Buffer.of(type, HAS_MAXIMUM, 0, 0);
      return Buffer.concat([Buffer.of(type, flags), ...limits.map(number)]);
    });
    this.#replace(TABLE, Buffer.concat([number(tables.length), ...tables]));
  }

  bytes() {
    const exports = this.exports.concat(
      this.#mutableGlobals().map((index) => ({
        name: GLOBAL_PREFIX + index,
        kind: GLOBAL_KIND,
        index,
      })),
    );
    const entries = exports.flatMap(({ name, kind, index }) => [
      sized(Buffer.from(name)),
      number(kind),
      number(index),
    ]);
    this.#replace(EXPORT, Buffer.concat([number(exports.length), ...entries]));
    const sections = this.#sections.flatMap(({ id, content }) => [number(id), sized(content)]);
    return Buffer.concat([this.#header, ...sections]);
  }

  /** Where it puts exported functions in the table. A side module counts from its own part. */
  slots() {
    const section = readerOf(this.#sections, ELEMENT);
    /** @type {Map<number, number>} */
    const slots = new Map();
    if (section.number() > 0) {
      if (section.number() !== 0) throw new Error("its table is filled in an unknown way");
      const first = section.expression();
      section.list(() => section.number()).forEach((index, at) => slots.set(index, first + at));
    }
    return Object.fromEntries(
      this.exports
        .filter(({ kind, index }) => kind === FUNCTION_KIND && slots.has(index))
        .map(({ name, index }) => [name, Number(slots.get(index))]),
    );
  }

  /** Of a side module. @returns {import("../worker/python_linker.mjs").Layout} */
  layout() {
    const [dylink] = WebAssembly.Module.customSections(this.#module, "dylink.0");
    if (!dylink) throw new Error("it is not a side module");
    const parts = new Reader(Buffer.from(dylink)).sections();
    const [info, needed] = [readerOf(parts, MEMORY_INFO), readerOf(parts, NEEDED)];
    return {
      memoryBytes: info.number(),
      alignment: 2 ** info.number(),
      tableSize: info.number(),
      needed: needed.list(() => needed.sized().toString()),
      slots: this.slots(),
    };
  }

  #mutableGlobals() {
    const imported = WebAssembly.Module.imports(this.#module).filter(
      ({ kind }) => kind === "global",
    );
    const section = readerOf(this.#sections, GLOBAL);
    const mutable = section.list(() => {
      const [, isMutable] = section.take(2);
      section.expression();
      return isMutable === 1;
    });
    return mutable.flatMap((isMutable, index) => (isMutable ? [imported.length + index] : []));
  }

  /** @param {number} wanted @param {Buffer} content */
  #replace(wanted, content) {
    this.#sections = this.#sections.map((old) => (old.id === wanted ? { ...old, content } : old));
  }
}
