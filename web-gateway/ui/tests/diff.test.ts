import { expect, test } from "vitest";
import { linesOfFile, linesOfText, parseFiles, type CodeLine } from "@/lib/diff";

const textOf = ({ spans }: CodeLine) => spans.map((span) => span.text).join("");

const DIFF = `diff --git a/my query.js b/my query.js
--- a/my query.js\t
+++ b/my query.js\t
@@ -7,3 +7,3 @@
 /* open\r

--- gone */
\\ No newline at end of file
+++ here */
diff --git a/old.txt b/old.txt
deleted file mode 100644
--- a/old.txt
+++ /dev/null
@@ -1 +0,0 @@
-bye
diff --git a/run.sh b/run.sh
old mode 100644
new mode 100755
`.replace("\r\n\n", "\r\n \n");

test("files are named, also when deleted or without lines", () => {
  expect(parseFiles(DIFF).map(({ path, change }) => [path, change])).toEqual([
    ["my query.js", "modified"],
    ["old.txt", "deleted"],
    ["run.sh", "modified"],
  ]);
});

test("lines keep their numbers, and a comment its colour across them", () => {
  const lines = parseFiles(DIFF).slice(0, 1).flatMap(linesOfFile);
  expect(lines.map((line) => [line.kind, line.oldNumber, line.newNumber, textOf(line)])).toEqual([
    ["note", undefined, undefined, "@@ -7,3 +7,3 @@"],
    ["kept", 7, 7, "/* open"],
    ["kept", 8, 8, ""],
    ["removed", 9, undefined, "-- gone */"],
    ["note", undefined, undefined, "\\ No newline at end of file"],
    ["added", undefined, 9, "++ here */"],
  ]);
  expect(lines.at(-1)?.spans[0]?.style?.color).toBe("var(--muted)");
});

test.each(["Makefile", "a.constructor", "a.extend", "a.__proto__", "a.RS"])(
  "the text of %s is kept",
  (path) => {
    expect(linesOfText("fn a\n\n  b\n", path, "kept").map(textOf)).toEqual(["fn a", "", "  b"]);
  },
);
