// What guest/javascript/fs.mjs asks of its program's files.

import { FileError, Folder } from "./files.mjs";

/**
 * @param {import("./files.mjs").FileTree} tree
 * @param {{ op: string, path: string, to?: string }} request
 * @param {() => Uint8Array} content
 * @returns {Uint8Array | object} A failure is {code}.
 */
export function answerFileCall(tree, request, content) {
  try {
    return perform(tree, request, content) ?? {};
  } catch (error) {
    if (!(error instanceof FileError)) throw error;
    return { code: error.code };
  }
}

/** @type {(...parameters: Parameters<typeof answerFileCall>) => Uint8Array | object | void} */
function perform(tree, { op, path, to }, content) {
  switch (op) {
    case "read": {
      const entry = tree.find(path);
      if (entry instanceof Folder) throw new FileError("EISDIR");
      const bytes = Buffer.alloc(entry.size);
      entry.read(bytes, 0);
      return bytes;
    }
    case "write":
    case "append": {
      const entry = tree.create(path);
      if (op === "write") tree.resize(entry, 0);
      return tree.write(entry, content(), entry.size);
    }
    case "stat": {
      const entry = tree.find(path);
      return { size: entry.size, mtimeMs: entry.modified, isFolder: entry instanceof Folder };
    }
    case "scandir":
      return { names: [...tree.folder(path).entries.keys()].sort() };
    case "mkdir":
      return tree.makeFolder(path);
    case "unlink":
    case "rmdir":
      return tree.remove(path, { isFolder: op === "rmdir" });
    case "rename":
      return tree.rename(path, String(to));
    default:
      throw new FileError("EINVAL");
  }
}
