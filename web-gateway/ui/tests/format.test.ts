import { expect, test } from "vitest";
import { formatAge, formatDuration } from "@/lib/format";

test.each([
  [999.9, "999 ms"],
  [1000, "1.0 s"],
  [59_999, "59.9 s"],
  [119_999, "1 min 59 s"],
  [3_660_000, "1 h 1 min"],
])("%d ms is %s", (ms, text) => {
  expect(formatDuration(ms)).toBe(text);
});

test.each([
  [-5, "just now"],
  [59, "59 min ago"],
  [60, "1 hour ago"],
  [48 * 60, "2 days ago"],
])("%d minutes is %s", (minutes, text) => {
  expect(formatAge(0, minutes * 60_000)).toBe(text);
});
