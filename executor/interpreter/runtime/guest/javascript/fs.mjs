// The module `node:fs`, as far as whole files go. worker/javascript_files.mjs answers it.

import { fromBase64, host, toBase64, toBytes } from "./host.mjs";

/** @type {Record<string, string>} */
const CAUSES = {
  EEXIST: "file already exists",
  EINVAL: "invalid argument",
  EISDIR: "illegal operation on a directory",
  ENAMETOOLONG: "name too long",
  ENOENT: "no such file or directory",
  ENOSPC: "no space left on device",
  ENOTDIR: "not a directory",
  ENOTEMPTY: "directory not empty",
  EROFS: "read-only file system",
};

/** @typedef {string | { encoding?: string | null, flag?: string } | null} Options */

/** @param {string} op @param {unknown} path @param {{ content?: Uint8Array, to?: string }} more */
function call(op, path, { content, to } = {}) {
  if (typeof path !== "string") throw new TypeError("a path must be a string");
  const answer = host.file(JSON.stringify({ op, path, to }), content);
  if (typeof answer !== "string") return answer;
  const { code, ...result } = JSON.parse(answer);
  if (!code) return result;
  throw Object.assign(new Error(`${code}: ${CAUSES[code]}, ${op} '${path}'`), { code, path });
}

/** @param {Options} [options] */
const encodingOf = (options) =>
  (typeof options === "string" ? options : options?.encoding)?.toLowerCase();

/** Stands in for a Buffer, which programs mostly turn into text. */
class Bytes extends Uint8Array {
  /** @override */
  toString(encoding = "utf8") {
    if (encoding === "base64") return toBase64(this);
    if (encoding === "hex") return Reflect.get(Uint8Array.prototype, "toHex").call(this);
    if (["latin1", "binary", "ascii"].includes(encoding)) {
      return Array.from(this, (byte) => String.fromCharCode(byte)).join("");
    }
    // It drops a byte order mark, which would otherwise end up in a table's first heading.
    return new TextDecoder(encoding).decode(this);
  }
}

/** @param {unknown} data @param {Options} [options] */
function encode(data, options) {
  if (typeof data !== "string") {
    if (ArrayBuffer.isView(data) || data instanceof ArrayBuffer) return toBytes(data);
    throw new TypeError("a file's data must be a string or bytes");
  }
  const encoding = encodingOf(options) ?? "utf8";
  if (encoding === "base64") return fromBase64(data);
  if (encoding === "hex") return Reflect.get(Uint8Array, "fromHex")(data);
  if (["latin1", "binary", "ascii"].includes(encoding)) {
    return Uint8Array.from(data, (character) => character.charCodeAt(0));
  }
  if (!/^utf-?8$/.test(encoding)) throw new TypeError(`there is no encoding ${encoding} here`);
  return toBytes(data);
}

/** @param {string} path @param {Options} [options] */
export function readFileSync(path, options) {
  const bytes = new Bytes(call("read", path).buffer);
  const encoding = encodingOf(options);
  return encoding ? bytes.toString(encoding) : bytes;
}

/** @param {string} path @param {unknown} data @param {Options} [options] */
export function writeFileSync(path, data, options) {
  const appends = typeof options === "object" && options?.flag?.startsWith("a");
  call(appends ? "append" : "write", path, { content: encode(data, options) });
}

/** @param {string} path @param {unknown} data @param {Options} [options] */
export function appendFileSync(path, data, options) {
  call("append", path, { content: encode(data, options) });
}

/** @param {string} path */
export function statSync(path) {
  const { size, mtimeMs, isFolder } = call("stat", path);
  const mtime = new Date(mtimeMs);
  return { size, mtimeMs, mtime, isFile: () => !isFolder, isDirectory: () => isFolder };
}

/** @param {string} path */
export function existsSync(path) {
  try {
    return Boolean(statSync(path));
  } catch {
    return false;
  }
}

/** @param {string} path @param {{ withFileTypes?: boolean }} [options] */
export function readdirSync(path, options) {
  /** @type {string[]} */
  const names = call("scandir", path).names;
  if (!options?.withFileTypes) return names;
  return names.map((name) => ({ name, ...statSync(`${path}/${name}`) }));
}

/** @param {string} path @param {{ recursive?: boolean }} [options] */
export function mkdirSync(path, options) {
  if (options?.recursive) {
    const parent = path.replace(/\/*[^/]*\/*$/, "");
    if (parent !== "" && !existsSync(parent)) mkdirSync(parent, options);
    if (existsSync(path) && statSync(path).isDirectory()) return;
  }
  call("mkdir", path);
}

/** @param {string} path */
export const unlinkSync = (path) => void call("unlink", path);
/** @param {string} path */
export const rmdirSync = (path) => void call("rmdir", path);
/** @param {string} path @param {string} to */
export const renameSync = (path, to) => void call("rename", path, { to });
/** @param {string} path @param {string} to */
export const copyFileSync = (path, to) => writeFileSync(to, readFileSync(path));

export const promises = Object.fromEntries(
  Object.entries({
    readFile: readFileSync,
    writeFile: writeFileSync,
    appendFile: appendFileSync,
    stat: statSync,
    readdir: readdirSync,
    mkdir: mkdirSync,
    unlink: unlinkSync,
    rmdir: rmdirSync,
    rename: renameSync,
    copyFile: copyFileSync,
  }).map(([name, blocking]) => [
    name,
    async (/** @type {unknown[]} */ ...parameters) => Reflect.apply(blocking, null, parameters),
  ]),
);
