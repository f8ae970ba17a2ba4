// The folder that assemble/python.mjs makes, and to which assemble/site.mjs adds wheels.

import { fstatSync, openSync, readFileSync, readSync } from "node:fs";
import { join } from "node:path";

import { FixedFile, Folder } from "./files.mjs";
import { Image } from "./image.mjs";

// Where in /lib CPython looks for its library, and guest/python/_start.py for the wheels' files.
export const LIBRARY_NAME = "python314.zip";
export const SITE_NAME = "site-packages";

/**
 * @typedef {[offset: number, size: number]} Span Of site.bin.
 *
 * @typedef {object} Distribution An installed wheel.
 * @property {string} name
 * @property {string} version
 * @property {string[]} modules Those at the top.
 * @property {Record<string, Span>} files
 * @property {Record<string, import("./python_linker.mjs").Layout & { span: Span }>} natives
 *
 * @typedef {object} Start A state from which programs start.
 * @property {Image} image
 * @property {import("./python_linker.mjs").Placements} placements
 */

/** @param {number} descriptor @param {Span} span */
function fileAt(descriptor, [offset, size]) {
  return new FixedFile(size, (into, position) =>
    readSync(descriptor, into, 0, into.length, offset + position),
  );
}

/** A /lib with only the standard library. @param {string} archive */
export function libraryWith(archive) {
  const library = new Folder({ isFixed: true });
  const descriptor = openSync(archive, "r");
  library.addFixed(LIBRARY_NAME, fileAt(descriptor, [0, fstatSync(descriptor).size]));
  return library;
}

export class Installation {
  #folder;

  /** @param {string} folder */
  constructor(folder) {
    this.#folder = folder;
    this.module = new WebAssembly.Module(this.#read("python.wasm"));
    /** @type {Distribution[]} */
    this.distributions = this.json("site.json");
    this.library = libraryWith(join(folder, "library.zip"));

    const site = openSync(join(folder, "site.bin"), "r");
    /** @type {Map<string, Distribution["natives"][string] & { module?: WebAssembly.Module }>} */
    const layouts = new Map();
    for (const { files, natives } of this.distributions) {
      for (const [path, span] of Object.entries(files)) {
        this.library.addFixed(`${SITE_NAME}/${path}`, fileAt(site, span));
      }
      for (const [path, layout] of Object.entries(natives)) {
        // Empty, or dlopen would copy it into the interpreter's memory.
        this.library.addFixed(`${SITE_NAME}/${path}`, fileAt(site, [0, 0]));
        layouts.set(`/lib/${SITE_NAME}/${path}`, { ...layout });
      }
    }
    /** @type {Record<string, number>} */
    let slots;
    /** @type {import("./python_linker.mjs").Natives} */
    this.natives = {
      paths: [...layouts.keys()],
      open(path) {
        const layout = /** @type {NonNullable<ReturnType<typeof layouts.get>>} */ (
          layouts.get(path)
        );
        if (!layout.module) {
          const bytes = Buffer.allocUnsafe(layout.span[1]);
          fileAt(site, layout.span).read(bytes, 0);
          layout.module = new WebAssembly.Module(bytes);
        }
        return { ...layout, module: layout.module };
      },
      interpreterSlots: () => (slots ??= this.json("slots.json")),
    };
  }

  /** @param {string} name */
  json(name) {
    return JSON.parse(this.#read(name).toString());
  }

  /**
   * `plain` has the common modules of the standard library, and `native` also those of the wheels
   * that need linking.
   * @param {"plain" | "native"} name @returns {Start}
   */
  start(name) {
    const { size, spans, placements } = this.json(`${name}.json`);
    return { image: new Image(size, spans, this.#read(`${name}.bin`)), placements };
  }

  /** @param {string} name */
  #read(name) {
    return readFileSync(join(this.#folder, name));
  }
}
