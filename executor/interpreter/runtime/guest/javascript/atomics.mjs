// The inspector reads this global as it loads, and an engine without threads has none.
Object.assign(globalThis, { Atomics: {} });
