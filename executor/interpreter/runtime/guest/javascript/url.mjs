// Completes the engine's URL and URLSearchParams.

// Its own constructor takes only text.
globalThis.URLSearchParams = new Proxy(URLSearchParams, {
  construct(Engines, [given]) {
    if (typeof given !== "object" || given === null) return new Engines(String(given ?? ""));
    const parameters = new Engines();
    for (const [name, value] of Symbol.iterator in given ? given : Object.entries(given)) {
      parameters.append(String(name), String(value));
    }
    return parameters;
  },
});

const MUTATORS = /** @type {const} */ (["append", "delete", "set", "sort"]);

Object.defineProperty(URL.prototype, "searchParams", {
  /** @this {URL} */
  get() {
    const parameters = new URLSearchParams(this.search);
    for (const name of MUTATORS) {
      /** @param {unknown[]} values */
      const value = (...values) => {
        Reflect.apply(URLSearchParams.prototype[name], parameters, values);
        this.search = parameters.toString();
      };
      Object.defineProperty(parameters, name, { value });
    }
    return parameters;
  },
});
