// The files that one program sees. They are in this process's memory, and no path leads to a disk.

import { posix } from "node:path";

export const WORKING_FOLDER = "/work";
const MAX_NAME_BYTES = 255;
const MAX_PATH_LENGTH = 4096;
const MAX_FOLDERS = 256;

/**
 * @typedef {object} FileLimits Of the files that are new or changed.
 * @property {number} files
 * @property {number} fileBytes Of them all.
 *
 * @typedef {{ name: string, content: Buffer }} NamedFile
 * @typedef {Folder | FixedFile | MemoryFile} Entry
 */

export class FileError extends Error {
  /** @param {string} code As POSIX names it. */
  constructor(code) {
    super(code);
    this.code = code;
  }
}

// Inode numbers. Each program's own begin anew, or they would count the last program's files.
const made = { fixed: 0, own: 0 };
/** @param {boolean} isFixed */
const newId = (isFixed) => (isFixed ? 2 * ++made.fixed : 2 * ++made.own + 1);
const now = () => performance.timeOrigin + performance.now();

export class Folder {
  /** @type {Map<string, Entry>} */
  entries = new Map();
  modified = 0;
  size = 0;

  constructor({ isFixed = false } = {}) {
    this.isFixed = isFixed;
    this.id = newId(isFixed);
  }

  /** Adds a file, and the folders above it. @param {string} path @param {FixedFile} file */
  addFixed(path, file) {
    const names = path.split("/");
    /** @type {Folder} */
    let folder = this;
    for (const name of names.slice(0, -1)) {
      let below = folder.entries.get(name);
      if (!(below instanceof Folder)) {
        folder.entries.set(name, (below = new Folder({ isFixed: true })));
      }
      folder = below;
    }
    folder.entries.set(names[names.length - 1], file);
  }
}

/** A part of an interpreter's library, which all programs share. */
export class FixedFile {
  id = newId(true);
  isFixed = true;
  modified = 0;

  /** @param {number} size @param {(into: Buffer, position: number) => void} fill */
  constructor(size, fill) {
    this.size = size;
    this.fill = fill;
  }

  /** @param {Buffer} into @param {number} position */
  read(into, position) {
    const size = Math.max(0, Math.min(into.length, this.size - position));
    if (size > 0) this.fill(into.subarray(0, size), position);
    return size;
  }
}

export class MemoryFile {
  id = newId(false);
  isFixed = false;
  modified = now();
  /** Its name and each time that it is open. */
  users = 1;

  /** @param {Buffer} bytes Beyond `size`, they are zero. */
  constructor(bytes) {
    this.bytes = bytes;
    this.size = bytes.length;
  }

  /** @param {Buffer} into @param {number} position */
  read(into, position) {
    return position < this.size ? this.bytes.copy(into, 0, position, this.size) : 0;
  }
}

/** Its methods take paths as a program gives them, and throw FileError. */
export class FileTree {
  current = WORKING_FOLDER;
  #root;
  #work;
  /** Those that count against the limits. @type {Set<MemoryFile>} */
  #changed = new Set();
  #foldersMade = 0;
  #limits;

  /** @param {NamedFile[]} given @param {FileLimits} limits @param {Folder} [library] As /lib. */
  constructor(given, limits, library) {
    made.own = 0;
    this.#root = new Folder();
    this.#work = new Folder();
    this.#limits = limits;
    for (const { name, content } of given) this.#work.entries.set(name, new MemoryFile(content));
    this.#work.modified = now();
    this.#root.entries.set(posix.basename(WORKING_FOLDER), this.#work).set("tmp", new Folder());
    if (library) this.#root.entries.set("lib", library);
  }

  /** @param {string} path */
  absolute(path, from = this.current) {
    if (path === "") throw new FileError("ENOENT");
    const whole = posix.resolve(from, path);
    if (whole.length >= MAX_PATH_LENGTH) throw new FileError("ENAMETOOLONG");
    return whole;
  }

  /** @param {string} path */
  find(path) {
    const { entry } = this.#locate(path);
    if (!entry) throw new FileError("ENOENT");
    return entry;
  }

  /** @param {string} path */
  folder(path) {
    const entry = this.find(path);
    if (!(entry instanceof Folder)) throw new FileError("ENOTDIR");
    return entry;
  }

  /** The file, which is made unless it is there. @param {string} path */
  create(path, { exclusive = false } = {}) {
    const { parent, name, entry } = this.#locate(path);
    if (entry && exclusive) throw new FileError("EEXIST");
    if (entry) return entry;
    checkNewName(parent, name);
    const file = new MemoryFile(Buffer.alloc(0));
    this.#charge(file, 0);
    link(parent, name, file);
    return file;
  }

  /** @param {string} path */
  makeFolder(path) {
    const { parent, name, entry } = this.#locate(path);
    if (entry) throw new FileError("EEXIST");
    checkNewName(parent, name);
    if (this.#foldersMade === MAX_FOLDERS) throw new FileError("ENOSPC");
    this.#foldersMade += 1;
    link(parent, name, new Folder());
  }

  /** @param {Entry} entry @param {Uint8Array} bytes @param {number} position */
  write(entry, bytes, position) {
    this.resize(entry, Math.max(entry.size, position + bytes.length));
    writable(entry).bytes.set(bytes, position);
  }

  /** @param {Entry} entry @param {number} size */
  resize(entry, size) {
    const file = writable(entry);
    this.#charge(file, size);
    if (size < file.size || size > file.bytes.length) {
      const bytes = Buffer.alloc(size < file.size ? size : Math.max(size, 2 * file.size));
      file.bytes.copy(bytes, 0, 0, Math.min(size, file.size));
      file.bytes = bytes;
    }
    file.size = size;
    file.modified = now();
  }

  /** @param {string} path @param {{ isFolder: boolean }} expected */
  remove(path, { isFolder }) {
    const entry = this.find(path);
    const { parent, name } = this.#locate(path);
    this.#checkRemovable(entry, isFolder);
    if (isFolder) this.#foldersMade -= 1;
    parent.entries.delete(name);
    parent.modified = now();
    this.release(entry);
  }

  /** @param {string} from @param {string} to */
  rename(from, to) {
    const entry = this.find(from);
    const [source, target] = [this.#locate(from), this.#locate(to)];
    if (entry === target.entry) return;
    if (entry.isFixed || entry === this.#root || entry === this.#work) throw new FileError("EROFS");
    if (this.absolute(to).startsWith(`${this.absolute(from)}/`)) throw new FileError("EINVAL");
    checkNewName(target.parent, target.name);
    if (entry instanceof MemoryFile) this.#charge(entry, entry.size);
    if (target.entry) this.remove(to, { isFolder: entry instanceof Folder });
    source.parent.entries.delete(source.name);
    link(target.parent, target.name, entry);
  }

  /** A file that is held takes its room until it is released, also with no name. @param {Entry} entry */
  hold(entry) {
    if (entry instanceof MemoryFile) entry.users += 1;
  }

  /** @param {Entry} entry */
  release(entry) {
    if (entry instanceof MemoryFile && --entry.users === 0) this.#changed.delete(entry);
  }

  /** What is new or changed, in any folder, each under a safe name of its own. */
  results() {
    /** @type {NamedFile[]} */
    const files = [];
    if (this.#changed.size === 0) return files;
    const taken = new Set(this.#work.entries.keys());
    const folders = new Set([this.#work, this.#root]);
    for (const folder of folders) {
      for (const [own, entry] of folder.entries) {
        if (entry instanceof Folder && !entry.isFixed) folders.add(entry);
        if (!(entry instanceof MemoryFile && this.#changed.has(entry))) continue;
        if (folder === this.#work) taken.delete(own);
        const name = freeName(own, taken);
        taken.add(name);
        files.push({ name, content: entry.bytes.subarray(0, entry.size) });
      }
    }
    return files.sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  /** @param {string} path @returns {{ parent: Folder, name: string, entry?: Entry }} */
  #locate(path) {
    const names = this.absolute(path).split("/").slice(1);
    const name = names.pop() ?? "";
    let parent = this.#root;
    for (const step of names) {
      const below = parent.entries.get(step);
      if (!(below instanceof Folder)) throw new FileError(below ? "ENOTDIR" : "ENOENT");
      parent = below;
    }
    return { parent, name, entry: name === "" ? parent : parent.entries.get(name) };
  }

  /** @param {Entry} entry @param {boolean} asFolder */
  #checkRemovable(entry, asFolder) {
    if (entry instanceof Folder !== asFolder) throw new FileError(asFolder ? "ENOTDIR" : "EISDIR");
    if (entry.isFixed || entry === this.#work) throw new FileError("EROFS");
    if (entry instanceof Folder && entry.entries.size > 0) throw new FileError("ENOTEMPTY");
  }

  /** @param {MemoryFile} file @param {number} size That it is about to have. */
  #charge(file, size) {
    let [files, bytes] = [1, size];
    for (const other of this.#changed) {
      if (other !== file) [files, bytes] = [files + 1, bytes + other.size];
    }
    if (files > this.#limits.files || bytes > this.#limits.fileBytes) throw new FileError("ENOSPC");
    this.#changed.add(file);
  }
}

/** @param {Entry} entry */
export function writable(entry) {
  if (entry instanceof MemoryFile) return entry;
  throw new FileError(entry instanceof Folder ? "EISDIR" : "EROFS");
}

/** @param {Folder} parent @param {string} name */
function checkNewName(parent, name) {
  if (parent.isFixed) throw new FileError("EROFS");
  if (Buffer.byteLength(name) > MAX_NAME_BYTES) throw new FileError("ENAMETOOLONG");
}

/** @param {Folder} parent @param {string} name @param {Entry} entry */
function link(parent, name, entry) {
  parent.entries.set(name, entry);
  parent.modified = now();
}

/**
 * With nothing that Windows takes for a path, or that hides a part of the name when it is shown.
 * @param {string} wanted @param {Set<string>} taken
 */
function freeName(wanted, taken) {
  const safe = wanted.replace(/[\\\p{Cc}\p{Cs}\p{Bidi_Control}]/gu, "_");
  const ending = posix.extname(safe).length < 16 ? posix.extname(safe) : "";
  const stem = [...safe.slice(0, safe.length - ending.length)];
  let name = safe;
  for (let number = 2; taken.has(name); number += 1) {
    const numbered = () => `${stem.join("")}-${number}${ending}`;
    while (Buffer.byteLength(numbered()) > MAX_NAME_BYTES) stem.pop();
    name = numbered();
  }
  return name;
}
