import { expect, test } from "vitest";
import type { Evidence } from "@/api/types";
import { concernsOf } from "@/pages/run/groups";

const NOTHING: Evidence = {
  kind: "per_test",
  fixed: [],
  stillFailing: [],
  broken: [],
  missing: [],
  flaky: [],
  setAside: [],
  unsteadyBefore: [],
  vacuous: [],
  rewritten: [],
  removed: [],
  renamed: [],
  settingsChanged: [],
  untested: [],
  hunks: [],
  hunksNotTried: 0,
  suspicious: [],
  failures: [],
  reproduction: [],
  control: null,
  controlReason: null,
};

const concerns = (part: Partial<Evidence>) =>
  concernsOf({ ...NOTHING, ...part }, false).map(({ label, entries }) => [
    label,
    entries.map((entry) => [entry.test, entry.message].filter(Boolean).join(": ")),
  ]);

test("a removed test is told of once, and a renamed one is no concern", () => {
  expect(
    concerns({
      removed: ["hidden", "silenced", "obsolete", "moved"],
      broken: ["hidden"],
      missing: ["silenced"],
      renamed: [{ before: "moved", after: "here" }],
    }),
  ).toEqual([
    ["Broken", ["hidden"]],
    ["Missing", ["silenced"]],
    ["Removed", ["obsolete"]],
  ]);
});

test("failures with a message come first, and those with none are kept", () => {
  const failures = [{ id: "b", message: "why", path: null, line: null }];
  expect(concerns({ stillFailing: ["a", "b"], failures })).toEqual([["Failing", ["b: why", "a"]]]);
});
