import Anser from "anser";
import type { CSSProperties } from "react";

export interface Span {
  text: string;
  style?: CSSProperties;
}

interface LogLine {
  number: number;
  text: string;
  spans: Span[];
}

// The sixteen colours map to the theme's, so that a log made for a dark terminal reads on white.
const NAMED_COLOURS: Record<string, string | undefined> = {
  black: "var(--muted)",
  red: "var(--red)",
  green: "var(--green)",
  yellow: "var(--amber)",
  blue: "var(--blue)",
  magenta: "var(--purple)",
  cyan: "var(--cyan)",
  white: "var(--text)",
};

function paletteColour(index: number): string {
  if (index >= 232) return `rgb(${`${8 + (index - 232) * 10} `.repeat(3).trim()})`;
  const steps = [36, 6, 1].map((weight) => Math.floor((index - 16) / weight) % 6);
  return `rgb(${steps.map((step) => (step === 0 ? 0 : 55 + step * 40)).join(" ")})`;
}

function colourOf(name: string | null, trueColour: string): string | undefined {
  const last = name?.split("-").at(-1);
  if (last === undefined) return undefined;
  const exact = last === "truecolor" ? `rgb(${trueColour})` : paletteColour(Number(last));
  // An exact colour is pulled towards the text's, for the same reason.
  return NAMED_COLOURS[last] ?? `color-mix(in srgb, ${exact} 55%, var(--text))`;
}

function styleOf(entry: Anser.AnserJsonEntry): CSSProperties | undefined {
  const has = (decoration: Anser.DecorationName) => entry.decorations.includes(decoration);
  const background = colourOf(entry.bg, entry.bg_truecolor);
  const colour = colourOf(entry.fg, entry.fg_truecolor);
  if (!background && !colour && entry.decorations.length === 0) return undefined;
  return {
    background,
    color: background ? "var(--surface)" : (colour ?? (has("dim") ? "var(--muted)" : undefined)),
    fontWeight: has("bold") ? 700 : undefined,
    fontStyle: has("italic") ? "italic" : undefined,
    textDecoration: has("underline") ? "underline" : undefined,
  };
}

// Titles and hyperlinks, and choices of character set.
// eslint-disable-next-line no-control-regex
const UNSHOWN_ESCAPES = /\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b\([A-Z0-9]/g;

/** Splits output into styled lines. After a carriage return a line begins again, as a meter's does. */
export function parseLog(output: string): LogLine[] {
  const lines: LogLine[] = [];
  let spans: Span[] = [];
  let returned = false;
  const endLine = () => {
    lines.push({ number: lines.length + 1, text: spans.map((span) => span.text).join(""), spans });
    spans = [];
  };

  const options = { use_classes: true, remove_empty: true };
  for (const entry of Anser.ansiToJson(output.replace(UNSHOWN_ESCAPES, ""), options)) {
    const style = styleOf(entry);
    for (const text of entry.content.match(/[\r\n]|[^\r\n]+/g) ?? []) {
      if (text === "\n") endLine();
      else if (text !== "\r" && returned) spans = [{ text, style }];
      else if (text !== "\r") spans.push({ text, style });
      returned = text === "\r";
    }
  }
  if (spans.length > 0) endLine();
  return lines;
}
