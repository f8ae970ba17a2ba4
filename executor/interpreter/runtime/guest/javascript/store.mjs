// The module `@spinframework/spin-kv`.

import { ask, fromBase64, toBase64, toBytes } from "./host.mjs";

const store = {
  /** @param {string} key */
  get(key) {
    const { value } = ask({ op: "get", key });
    return value === null ? null : fromBase64(value);
  },
  /** @param {string} key @param {unknown} value Text, bytes, or an object to store as JSON. */
  set(key, value) {
    const isPlain =
      typeof value !== "object" || value instanceof ArrayBuffer || ArrayBuffer.isView(value);
    ask({ op: "set", key, value: toBase64(toBytes(isPlain ? value : JSON.stringify(value))) });
  },
  /** @param {string} key */
  getJson(key) {
    const bytes = store.get(key);
    return bytes && JSON.parse(new TextDecoder().decode(bytes));
  },
  /** @param {string} key @param {unknown} value */
  setJson: (key, value) => void store.set(key, JSON.stringify(value)),
  /** @param {string} key */
  delete: (key) => void ask({ op: "delete", key }),
  /** @param {string} key */
  exists: (key) => ask({ op: "get", key }).value !== null,
  /** @returns {string[]} */
  getKeys: () => ask({ op: "keys" }).keys,
};

export function openDefault() {
  ask({ op: "open" });
  return store;
}
