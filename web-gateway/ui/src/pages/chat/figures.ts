// Markdown takes the signs of arithmetic and of LaTeX for its own, and drops them. So they are
// swapped for placeholders before it parses, and put back after.

import type { Parent, PhrasingContent, Root, RootContent } from "mdast";

interface Figure {
  written: string;
  /** Of a formula. */
  tex?: string;
  isBlock?: boolean;
}

const raw = String.raw;
// Chinese and Japanese are left out: they put no spaces around emphasis.
const OPERAND = raw`\p{N}\p{sc=Latin}\p{sc=Greek}`;
// No formula reaches into a code span or past a blank line.
const TEX = raw`(?:[^\x60\n]|\n(?!\s*\n)){1,4000}?`;

const FIGURES = new RegExp(
  [
    raw`(?<markdown>\\[\\$*]|(?<=(?:^|[\s(])\*\*[^\s*]{1,40})\*\*(?=\p{L}+(?![\p{L}*])))`,
    raw`\\\[(?<bracketed>${TEX})\\\]`,
    raw`(?<!\$)\$\$(?!\$)(?<block>${TEX})\$\$`,
    raw`\\\((?<inline>${TEX})\\\)`,
    raw`(?<![\w$])\$(?<dollars>[^\s$\x60](?:[^$\x60\n]{0,400}[^\s$\x60\\])?)\$(?![\w$])`,
    raw`(?<=[${OPERAND})\]%!])\*\*?(?=[-+]?\.?\d|[${OPERAND}(√]|\$\d)`,
    raw`\b__[a-z]+__\b`,
    raw`\uE000`,
  ].join("|"),
  "gu",
);
const PLACEHOLDER = /\uE000(\d+)\uE001/g;

function figureOf(written: string, groups: Record<string, string | undefined>): Figure | undefined {
  const { markdown, bracketed, block, inline, dollars } = groups;
  // An escape, or the end of emphasis inside a word, as in **13**th.
  if (markdown) return undefined;
  // An escaped citation, as in \[1\].
  if (bracketed && /^\w[\w ,]*$/.test(bracketed)) return undefined;
  // Prices, as in "$5, or 4 US$".
  if (dollars && /^\d[^\\]*\s[a-z]{2}/i.test(dollars)) return undefined;
  const lines = bracketed ?? block;
  return { written, tex: lines?.replace(/\n *> /g, "\n") ?? inline ?? dollars, isBlock: !!lines };
}

function nodeOf({ written, tex, isBlock }: Figure): PhrasingContent {
  if (tex === undefined) return { type: "text", value: written };
  const hProperties = { dataTex: tex, dataBlock: isBlock };
  return { type: "inlineCode", value: written, data: { hProperties } };
}

/**
 * The text to parse, and the remark plugin that undoes the swap. A formula becomes `code` with
 * `data-tex`, and all else is as it was written.
 */
export function shieldFigures(text: string) {
  const figures: Figure[] = [];
  const source = text.replace(FIGURES, (written, ...rest: unknown[]) => {
    const figure = figureOf(written, rest.at(-1) as Record<string, string | undefined>);
    return figure ? `\uE000${figures.push(figure) - 1}\uE001` : written;
  });
  const figureAt = (index: string) => figures[Number(index)] ?? { written: "" };

  function restored(node: RootContent): RootContent[] {
    if (node.type === "text") {
      return node.value
        .split(PLACEHOLDER)
        .map((part, index) => nodeOf(index % 2 ? figureAt(part) : { written: part }));
    }
    // Code, addresses and titles.
    for (const [key, value] of Object.entries(node)) {
      if (typeof value !== "string") continue;
      const written = value.replace(PLACEHOLDER, (_, index: string) => figureAt(index).written);
      Object.assign(node, { [key]: written });
    }
    if ("children" in node) restoreIn(node);
    return [node];
  }
  function restoreIn(parent: Parent | Root) {
    parent.children = parent.children.flatMap(restored);
  }
  return { source, restore: () => restoreIn };
}
