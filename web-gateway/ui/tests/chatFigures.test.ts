import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { expect, test, vi } from "vitest";
import { Markdown } from "@/pages/chat/Markdown";
import { shieldFigures } from "@/pages/chat/figures";

// Temml needs a browser. This shows what it would be given.
vi.mock("react", async (original) => ({
  ...(await original<object>()),
  lazy:
    () =>
    ({ tex, isBlock }: { tex: string; isBlock: boolean }) =>
      isBlock ? `⟦${tex.trim()}⟧` : `⟨${tex}⟩`,
}));

const shown = (text: string) =>
  renderToStaticMarkup(createElement(Markdown, { text, hasCursor: false }))
    .replace(/<\/?(div|p|pre|span)\b[^>]*>/g, "")
    .trim();

test.each([
  "2**10 + 2**20",
  "2*3*4",
  "2 * 3 * 4 and 2 ** 3 ** 2",
  "x**2 + y**2 = z**2",
  "a*b + c*d",
  "(a+b)*c + d*(e+f)",
  "(1)*(2)*(3)",
  "2**-1 * 2*-3*.5*4",
  "x[0]*y[1]*z",
  "2*π*r²*h",
  "5%*3 or 4!*2*1",
  "$5*2*$3",
  "5~10 or 20~30, ~5 to ~7",
  "$5 and $10",
  "$5-$10, $1,000/$2,000",
  "from 5$ to 6$",
  "$5, or 4 in US$.",
  "$HOME/$USER",
  "__init__ and a_1 + b_2",
  "\uE0000\uE001 2*3",
  "half of \\frac{1}{2",
])("%s stays as written", (text) => expect(shown(text)).toBe(text));

test.each([
  ["**1366**, *about* ~~right~~", "<strong>1366</strong>, <em>about</em> <del>right</del>"],
  ["**2**10 = 1024**", "<strong>2**10 = 1024</strong>"],
  ["**y = x**n**", "<strong>y = x**n</strong>"],
  ["*so y = 2*x holds*", "<em>so y = 2*x holds</em>"],
  ["2**10 is **1024**.", "2**10 is <strong>1024</strong>."],
  ["the **13**th, (**5**)", "the <strong>13</strong>th, (<strong>5</strong>)"],
  ["**Sum:** 3, ***both***", "<strong>Sum:</strong> 3, <em><strong>both</strong></em>"],
  ["这是**重点**内容", "这是<strong>重点</strong>内容"],
  ["**$5** and **$10**", "<strong>$5</strong> and <strong>$10</strong>"],
  ["2\\*3, \\$x$ and \\[1\\]", "2*3, $x$ and [1]"],
])("%s is still Markdown", (text, html) => expect(shown(text)).toBe(html));

test.each([
  ["\\(a_1 * b_2 * c\\)", "⟨a_1 * b_2 * c⟩"],
  ["$x$ costs $5, and $2^{10}$ more", "⟨x⟩ costs $5, and ⟨2^{10}⟩ more"],
  ["**$y = 2x$**", "<strong>⟨y = 2x⟩</strong>"],
  ["\\[\na \\\\\n- b\n=\nc\n\\]", "⟦a \\\\\n- b\n=\nc⟧"],
  ["so $$\\frac{1}{2}$$.", "so ⟦\\frac{1}{2}⟧."],
])("%s has formulas", (text, html) => expect(shown(text)).toBe(html));

test("code and addresses keep what looks like a formula", () => {
  expect(shown("`2*3 $x$ \\(y\\)`")).toBe("<code>2*3 $x$ \\(y\\)</code>");
  expect(shown("```\n2**3 $x$\n```\n\n    a*b")).toBe("2**3 $x$\n\na*b");
  expect(shown("[a](https://a.test/2*3)")).toContain('href="https://a.test/2*3"');
});

test("openings that never close leave the text alone", () => {
  const text = "\\( \\[ $a ".repeat(2000);
  expect(shieldFigures(text).source).toBe(text);
});
