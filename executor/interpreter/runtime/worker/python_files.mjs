// CPython's system calls for files and streams. Names, numbers and structures are Emscripten's.

import { FileError, Folder, writable } from "./files.mjs";

/** @type {Record<string, number>} */
const ERROR_NUMBERS = {
  EACCES: 2,
  EBADF: 8,
  EEXIST: 20,
  EINVAL: 28,
  EISDIR: 31,
  EMFILE: 33,
  ENAMETOOLONG: 37,
  ENODEV: 43,
  ENOENT: 44,
  ENOSPC: 51,
  ENOTDIR: 54,
  ENOTEMPTY: 55,
  ENOTTY: 59,
  ERANGE: 68,
  EROFS: 69,
  ESPIPE: 70,
};
const [O_RDONLY, O_WRONLY, O_ACCMODE, O_CREAT, O_EXCL] = [0, 1, 3, 0o100, 0o200];
const [O_TRUNC, O_APPEND, O_DIRECTORY] = [0o1000, 0o2000, 0o200000];
const [F_DUPFD, F_GETFL, F_GETLK, F_DUPFD_CLOEXEC, F_UNLCK] = [0, 3, 12, 1030, 2];
const [AT_FDCWD, AT_REMOVEDIR, W_OK, DT_DIR, DT_REG] = [-100, 0x200, 2, 4, 8];
const DIRENT_BYTES = 280;
// The descriptors below it are streams.
const FIRST_FILE = 8;
const MAX_OPEN_FILES = 128;

/**
 * @typedef {import("./files.mjs").Entry} Entry
 * @typedef {import("./python_system.mjs").Imports} Imports
 *
 * @typedef {object} Streams
 * @property {(descriptor: number, bytes: Buffer) => void} write
 * @property {(into: Buffer) => number} read From any but standard input, which is empty.
 *
 * @typedef {object} OpenFile Descriptors that are copies of each other share one.
 * @property {Entry} entry
 * @property {string} path
 * @property {number} flags
 * @property {number} position
 * @property {[string, Entry][]} [listing] A folder's entries, as they were when first read.
 */

export class PythonFiles {
  /** @type {Map<number, OpenFile>} */
  #open = new Map();
  #memory;
  #tree = /** @type {import("./files.mjs").FileTree} */ ({});
  #streams = /** @type {Streams} */ ({});

  /** @param {import("./guest_memory.mjs").GuestMemory} memory */
  constructor(memory) {
    this.#memory = memory;
  }

  /** Forgets the last program's. @param {import("./files.mjs").FileTree} tree @param {Streams} streams */
  attach(tree, streams) {
    this.#open.clear();
    this.#tree = tree;
    this.#streams = streams;
  }

  /** Whether Python may still hold bytes that are meant for a file. */
  isWriting() {
    return [...this.#open.values()].some(({ flags }) => (flags & O_ACCMODE) !== O_RDONLY);
  }

  /** @returns {Imports} */
  imports() {
    const calls = { ...this.#paths(), ...this.#descriptors(), ...this.#transfers() };
    return Object.fromEntries(
      Object.entries(calls).map(([name, call]) => [
        name,
        (...parameters) => {
          try {
            return call(...parameters) ?? 0;
          } catch (error) {
            if (!(error instanceof FileError)) throw error;
            // WASI's calls give the number, and Linux's its negative.
            return ERROR_NUMBERS[error.code] * (name.startsWith("fd_") ? 1 : -1);
          }
        },
      ]),
    );
  }

  /** @param {number} descriptor */
  #file(descriptor) {
    const file = this.#open.get(descriptor);
    if (!file) throw new FileError(isStream(descriptor) ? "ESPIPE" : "EBADF");
    return file;
  }

  /** @param {number} address @param {number} folder The descriptor that it is relative to. */
  #path(address, folder = AT_FDCWD) {
    const path = this.#memory.text(address);
    const isOwn = folder === AT_FDCWD || path.startsWith("/");
    return this.#tree.absolute(path, isOwn ? this.#tree.current : this.#file(folder).path);
  }

  /** @param {OpenFile} file */
  #newDescriptor(file) {
    let descriptor = FIRST_FILE;
    while (this.#open.has(descriptor)) descriptor += 1;
    if (descriptor >= FIRST_FILE + MAX_OPEN_FILES) throw new FileError("EMFILE");
    this.#open.set(descriptor, file);
    this.#tree.hold(file.entry);
    return descriptor;
  }

  /** @param {string} path @param {number} flags */
  #openPath(path, flags) {
    const tree = this.#tree;
    if (flags & O_DIRECTORY) tree.folder(path);
    const exclusive = (flags & O_EXCL) !== 0;
    const entry = flags & O_CREAT ? tree.create(path, { exclusive }) : tree.find(path);
    if ((flags & O_ACCMODE) !== O_RDONLY) writable(entry);
    if (flags & O_TRUNC) tree.resize(entry, 0);
    return this.#newDescriptor({ entry, path, flags, position: 0 });
  }

  /** @returns {Imports} */
  #paths() {
    /** @param {number} path @param {number} [folder] */
    const find = (path, folder) => this.#tree.find(this.#path(path, folder));
    /** @param {string} path */
    const enter = (path) => {
      this.#tree.folder(path);
      this.#tree.current = path;
    };
    return {
      __syscall_openat: (folder, path, flags) => this.#openPath(this.#path(path, folder), flags),
      __syscall_stat64: (path, address) => this.#stat(address, find(path)),
      __syscall_lstat64: (path, address) => this.#stat(address, find(path)),
      __syscall_newfstatat: (folder, path, address) => this.#stat(address, find(path, folder)),
      __syscall_faccessat: (folder, path, mode) =>
        find(path, folder).isFixed && mode & W_OK ? refuse("EACCES") : 0,
      __syscall_readlinkat: (folder, path) => find(path, folder) && refuse("EINVAL"),
      __syscall_mkdirat: (folder, path) => this.#tree.makeFolder(this.#path(path, folder)),
      __syscall_rmdir: (path) => this.#tree.remove(this.#path(path), { isFolder: true }),
      __syscall_unlinkat: (folder, path, flags) =>
        this.#tree.remove(this.#path(path, folder), { isFolder: flags === AT_REMOVEDIR }),
      __syscall_renameat: (folder, path, newFolder, newPath) =>
        this.#tree.rename(this.#path(path, folder), this.#path(newPath, newFolder)),
      __syscall_truncate64: (path, size) => this.#tree.resize(find(path), offsetOf(size)),
      __syscall_chdir: (path) => enter(this.#path(path)),
      __syscall_fchdir: (descriptor) => enter(this.#file(descriptor).path),
      __syscall_getcwd: (address, size) =>
        Buffer.byteLength(this.#tree.current) < size
          ? this.#memory.putText(address, this.#tree.current)
          : refuse("ERANGE"),
      // Modes and times are not kept, but copying a file sets them.
      __syscall_chmod: (path) => void find(path),
      __syscall_fchmodat2: (folder, path) => void find(path, folder),
      __syscall_utimensat: (folder, path) => void (path && find(path, folder)),
    };
  }

  /** Fills a `struct stat`, for a pipe if there is no entry. @param {number} address @param {Entry} [entry] */
  #stat(address, entry) {
    const memory = this.#memory;
    memory.bytes(address, 96).fill(0);
    memory.put32(address + 32, 4096);
    if (!entry) return memory.put32(address + 4, 0o010600, 1);
    const mode = (entry instanceof Folder ? 0o040555 : 0o100444) | (entry.isFixed ? 0 : 0o200);
    memory.put32(address, 1, mode, 1);
    memory.put64(address + 24, entry.size);
    for (const time of [40, 56, 72]) {
      memory.put64(address + time, Math.floor(entry.modified / 1000));
      memory.put32(address + time + 8, (entry.modified % 1000) * 1e6);
    }
    return memory.put64(address + 88, entry.id);
  }

  /** @returns {Imports} */
  #descriptors() {
    const ignore = () => 0;
    return {
      __syscall_fstat64: (descriptor, address) =>
        this.#stat(address, isStream(descriptor) ? undefined : this.#file(descriptor).entry),
      __syscall_ftruncate64: (descriptor, size) =>
        this.#tree.resize(this.#file(descriptor).entry, offsetOf(size)),
      __syscall_dup: (descriptor) => this.#newDescriptor(this.#file(descriptor)),
      __syscall_fcntl64: (descriptor, command, rest) => this.#control(descriptor, command, rest),
      __syscall_getdents64: (descriptor, address, size) =>
        this.#list(this.#file(descriptor), address, size),
      __syscall_ioctl: () => refuse("ENOTTY"),
      _mmap_js: () => refuse("ENODEV"),
      fd_seek: (descriptor, offset, whence, address) => {
        const file = this.#file(descriptor);
        file.position = offsetOf([0, file.position, file.entry.size][whence] + Number(offset));
        return this.#memory.put64(address, file.position);
      },
      fd_close: (descriptor) => {
        if (!isStream(descriptor)) this.#tree.release(this.#file(descriptor).entry);
        this.#open.delete(descriptor);
      },
      fd_fdstat_get: (_descriptor, address) => this.#memory.put32(address, 0, 0, 0, 0, 0, 0),
      fd_sync: ignore,
      __syscall_fdatasync: ignore,
      __syscall_fchmod: ignore,
      __syscall_fchown32: ignore,
      _try_fcntl64: ignore,
    };
  }

  /** Nobody else holds a lock. @param {number} descriptor @param {number} command @param {number} rest */
  #control(descriptor, command, rest) {
    if (command === F_DUPFD || command === F_DUPFD_CLOEXEC) {
      return this.#newDescriptor(this.#file(descriptor));
    }
    if (isStream(descriptor)) return 0;
    const { flags } = this.#file(descriptor);
    if (command === F_GETLK) {
      this.#memory.bytes(this.#memory.bytes(rest).readUInt32LE()).writeInt16LE(F_UNLCK);
    }
    return command === F_GETFL ? flags : 0;
  }

  /** Fills in as many `struct dirent` as fit. @param {OpenFile} file @param {number} address @param {number} size */
  #list(file, address, size) {
    if (!(file.entry instanceof Folder)) throw new FileError("ENOTDIR");
    if (file.position === 0 || !file.listing) file.listing = [...file.entry.entries];
    const next = file.listing.slice(file.position, file.position + Math.floor(size / DIRENT_BYTES));
    for (const [name, entry] of next) {
      file.position += 1;
      this.#memory.put32(address, entry.id, 0, file.position, 0, DIRENT_BYTES);
      this.#memory.bytes(address)[18] = entry instanceof Folder ? DT_DIR : DT_REG;
      this.#memory.putText(address + 19, name);
      address += DIRENT_BYTES;
    }
    return next.length * DIRENT_BYTES;
  }

  /** @returns {Imports} */
  #transfers() {
    /** One that leaves the descriptor's position alone. @param {number} descriptor @param {bigint} offset */
    const at = (descriptor, offset) => ({ ...this.#file(descriptor), position: offsetOf(offset) });
    return {
      fd_read: (descriptor, vectors, count, total) =>
        this.#transfer(vectors, count, total, (into) => {
          if (!isStream(descriptor)) return read(this.#file(descriptor), into);
          return descriptor === 0 ? 0 : this.#streams.read(into);
        }),
      fd_write: (descriptor, vectors, count, total) =>
        this.#transfer(vectors, count, total, (bytes) => {
          if (descriptor === 0) throw new FileError("EBADF");
          if (!isStream(descriptor)) return this.#write(this.#file(descriptor), bytes);
          this.#streams.write(descriptor, bytes);
          return bytes.length;
        }),
      fd_pread: (descriptor, vectors, count, offset, total) => {
        const file = at(descriptor, offset);
        return this.#transfer(vectors, count, total, (into) => read(file, into));
      },
      fd_pwrite: (descriptor, vectors, count, offset, total) => {
        const file = at(descriptor, offset);
        return this.#transfer(vectors, count, total, (bytes) => this.#write(file, bytes));
      },
    };
  }

  /** @param {OpenFile} file @param {Buffer} bytes */
  #write(file, bytes) {
    if ((file.flags & O_ACCMODE) === O_RDONLY) throw new FileError("EBADF");
    if (file.flags & O_APPEND) file.position = file.entry.size;
    this.#tree.write(file.entry, bytes, file.position);
    file.position += bytes.length;
    return bytes.length;
  }

  /**
   * Moves bytes for each `struct iovec` until one falls short, and stores how many.
   * @param {number} vectors @param {number} count @param {number} total
   * @param {(bytes: Buffer) => number} move
   */
  #transfer(vectors, count, total, move) {
    const list = this.#memory.bytes(vectors, 8 * count);
    let moved = 0;
    for (let at = 0; at < list.length; at += 8) {
      const wanted = list.readUInt32LE(at + 4);
      const size = wanted === 0 ? 0 : move(this.#memory.bytes(list.readUInt32LE(at), wanted));
      moved += size;
      if (size < wanted) break;
    }
    return this.#memory.put32(total, moved);
  }
}

/** @param {number} descriptor */
const isStream = (descriptor) => descriptor >= 0 && descriptor < FIRST_FILE;

/** @param {string} code @returns {never} */
function refuse(code) {
  throw new FileError(code);
}

/** @param {bigint | number} value */
function offsetOf(value) {
  const offset = Number(value);
  return Number.isSafeInteger(offset) && offset >= 0 ? offset : refuse("EINVAL");
}

/** @param {OpenFile} file @param {Buffer} into */
function read(file, into) {
  if (file.entry instanceof Folder) throw new FileError("EISDIR");
  if ((file.flags & O_ACCMODE) === O_WRONLY) throw new FileError("EBADF");
  const size = file.entry.read(into, file.position);
  file.position += size;
  return size;
}
