import { SourceMap } from "node:module";
import { fileURLToPath } from "node:url";

export const PROGRAM_NAME = "main.js";

/** `f<T>(x)` is the one piece of TypeScript that also parses as JavaScript. @param {string} code */
export function mayHaveTypeArguments(code) {
  return /[^=]>\s*[(`;,)]/.test(code);
}

/**
 * Turns TypeScript into JavaScript. It only transforms the text, and opens no file.
 * @param {string} code
 * @returns {Promise<{ code: string, locate: (stack: string) => string } | { error: string }>}
 */
export async function stripTypes(code) {
  process.env.ESBUILD_BINARY_PATH = fileURLToPath(new URL("esbuild", import.meta.url));
  const { transform } = await import("esbuild");
  try {
    const result = await transform(code, { loader: "ts", target: "es2023", sourcemap: true });
    return { code: result.code, locate: (stack) => locate(stack, result.map) };
  } catch (failure) {
    const [first] = /** @type {import("esbuild").TransformFailure} */ (failure).errors ?? [];
    if (!first?.location) throw failure;
    return {
      error: `${first.text} (line ${first.location.line}, column ${first.location.column + 1})`,
    };
  }
}

/** @param {string} stack @param {string} mapText */
function locate(stack, mapText) {
  const map = new SourceMap(JSON.parse(mapText));
  return stack.replace(new RegExp(`${PROGRAM_NAME}:(\\d+):(\\d+)`, "g"), (place, line, column) => {
    const entry = map.findEntry(line - 1, column - 1);
    if (!("originalLine" in entry)) return place;
    return `${PROGRAM_NAME}:${entry.originalLine + 1}:${entry.originalColumn + 1}`;
  });
}
