import { normalizeTokens, Prism } from "prism-react-renderer";
import type { Span } from "./ansi";

// Past this, highlighting would hold up the page.
const MAX_CHARACTERS = 100_000;

// Prism knows other extensions, such as ts, py, go and json, by those names.
const LANGUAGES: Record<string, string | undefined> = {
  cjs: "js",
  mjs: "js",
  cts: "ts",
  mts: "ts",
  rs: "rust",
  cc: "cpp",
  h: "cpp",
  java: "clike",
};

const COLOURS: Record<string, string | undefined> = {
  comment: "muted",
  keyword: "purple",
  string: "cyan",
  regex: "cyan",
  "attr-value": "cyan",
  number: "amber",
  boolean: "amber",
  "class-name": "amber",
  builtin: "amber",
  function: "blue",
  property: "blue",
  tag: "blue",
};

function spanOf({ content, types }: { content: string; types: string[] }): Span {
  const colour = types.map((type) => COLOURS[type]).findLast(Boolean);
  return { text: content, style: colour ? { color: `var(--${colour})` } : undefined };
}

/** Colours consecutive lines of the file at `path`. Gives each line's spans. */
export function highlight(lines: string[], path: string): Span[][] {
  const extension = path.slice(path.lastIndexOf(".") + 1).toLowerCase();
  const language = Object.hasOwn(LANGUAGES, extension) ? LANGUAGES[extension] : extension;
  const grammar = Prism.languages[language ?? ""];
  const code = lines.map((line) => line.replaceAll("\r", "")).join("\n");
  if (typeof grammar !== "object" || code.length > MAX_CHARACTERS) {
    return lines.map((text) => [{ text }]);
  }
  return normalizeTokens(Prism.tokenize(code, grammar)).map((tokens) =>
    tokens.filter((token) => !token.empty).map(spanOf),
  );
}
