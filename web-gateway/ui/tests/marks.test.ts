import { expect, test } from "vitest";
import type { Evidence, Hunk } from "@/api/types";
import { linesOfFile, parseFiles } from "@/lib/diff";
import { hashOf, isMark, marksByPath, placeOf, rowOf, withMarks } from "@/lib/marks";

const hunk = (state: Hunk["state"], line: number, lines: number, oldLine: number): Hunk => ({
  path: "a.txt",
  state,
  line,
  lines,
  oldLine,
  oldLines: 1,
  neededBy: [],
});

function marked(body: string, hunks: Hunk[], suspicious: Evidence["suspicious"] = []) {
  const lines = parseFiles(`--- a/a.txt\n+++ b/a.txt\n${body}`).flatMap(linesOfFile);
  const rows = withMarks(lines, marksByPath({ hunks, suspicious }).get("a.txt") ?? []);
  const texts = rows.map((row) =>
    isMark(row) ? `[${row.label}, ${row.extent}]` : row.spans.map(({ text }) => text).join(""),
  );
  return { rows, texts: texts.filter((text) => !text.startsWith("@@")).join(" ") };
}

test("each hunk of a block is marked above its first changed line", () => {
  const { texts } = marked(
    "@@ -1,5 +1,5 @@\n a\n-b\n+B\n+B2\n c\n-d\n e\n@@ -40,2 +40,3 @@\n x\n+y\n z\n",
    [hunk("needed", 2, 2, 2), hunk("untested", 4, 0, 4), hunk("not_tried", 41, 1, 40)],
    [{ path: "a.txt", line: 3, reason: "why" }],
  );
  expect(texts).toBe(
    "a [Needed, lines 2–3] b B B2 [Suspicious, line 3] c [Needed by no test, deletion at line 4] d e " +
      "x [Not tried, line 41] y z",
  );
});

test("deletions before and after line 1 are told apart", () => {
  const hunks = [hunk("needed", 1, 0, 1), hunk("passed_over", 1, 0, 3)];
  expect(marked("@@ -1,3 +1 @@\n-a\n b\n-c\n", hunks).texts).toMatch(
    /^\[Needed.*] a b \[Passed.*] c$/,
  );
});

test("a deleted file is marked, and no mark is lost that has no line to go by", () => {
  const hunks = [hunk("needed_to_load", 1, 0, 1), hunk("untested", 9, 1, 9)];
  expect(marked("@@ -1,2 +0,0 @@\n-a\n-b\n", hunks).texts).toMatch(
    /^\[Needed to load.*] a b \[Needed by no/,
  );
});

test("a link leads to its line's mark, or else to the nearest line", () => {
  const { rows } = marked("@@ -5,2 +5,2 @@\n a\n-b\n+B\n", [hunk("needed", 6, 1, 6)]);
  expect([undefined, 2, 5, 6, 99].map((line) => rowOf(rows, line))).toEqual([0, 1, 1, 2, 4]);
});

test("any path survives the diff's quoting and a link", () => {
  const quoted = String.raw`caf\303\251 \"&#\\101.js`;
  const [file] = parseFiles(`--- "a/${quoted}"\n+++ "b/${quoted}"\n@@ -1 +1 @@\n-a\n+b\n`);
  const place = { path: String.raw`café "&#\101.js`, line: 7 };
  expect(file?.path).toBe(place.path);
  expect(placeOf(hashOf(place))).toEqual(place);
  expect(placeOf("#content")).toBeUndefined();
});
