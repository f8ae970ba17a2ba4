import { expect, test } from "vitest";
import { parseLog } from "@/lib/ansi";

test.each([
  ["", []],
  ["a\n\nb\n", ["a", "", "b"]],
  ["a\r\nb\r\r\n", ["a", "b"]],
  ["10%\r50%\r\x1b[2K100%\ndone\r", ["100%", "done"]],
  ["\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x07\x1b(B\x1b[m", ["link"]],
  ["\x1b[?25l<b>&amp;</b>", ["<b>&amp;</b>"]],
])("%j reads as %j", (output, lines) => {
  expect(parseLog(output).map((line) => line.text)).toEqual(lines);
});

test("a colour lasts over a line end, until it is reset", () => {
  const colours = parseLog("\x1b[91ma\nb\x1b[0mc").map(({ spans }) =>
    spans.map((span) => span.style?.color),
  );
  expect(colours).toEqual([["var(--red)"], ["var(--red)", undefined]]);
});

test.each([
  ["38;5;208", "rgb(255 135 0)"],
  ["38;5;244", "rgb(128 128 128)"],
  ["38;2;1;2;3", "rgb(1, 2, 3)"],
])("the code %s is %s", (code, colour) => {
  expect(parseLog(`\x1b[${code}mx`)[0]?.spans[0]?.style?.color).toContain(colour);
});
