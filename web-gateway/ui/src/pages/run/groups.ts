// A run's evidence, as the lists that a reviewer reads.
import type { Evidence, Hunk } from "@/api/types";
import { extentOf, HUNK_STATES, type Place } from "@/lib/marks";
import type { Standing } from "@/lib/vocabulary";

export interface Entry {
  /** A test's id. An entry that has none is about its place. */
  test?: string;
  places?: (Place & { lines?: number })[];
  remark?: string;
  /** Why the test fails. */
  message?: string;
}

export interface Group extends Standing {
  meaning: string;
  entries: Entry[];
}

export function nameOfPlace({ path, line, lines }: Place & { lines?: number }): string {
  return line ? `${path}, ${extentOf({ line, lines })}` : path;
}

const ofTests = (ids: string[]): Entry[] => ids.map((test) => ({ test }));

const filled = (groups: Group[]) => groups.filter(({ entries }) => entries.length > 0);

function without(ids: string[], others: string[]): string[] {
  const excluded = new Set(others);
  return ids.filter((id) => !excluded.has(id));
}

/** The failures come in the server's order, which has those that decide the verdict first. */
function ofFailures(ids: string[], { failures, removed }: Evidence): Entry[] {
  const [wanted, gone] = [new Set(ids), new Set(removed)];
  const explained = failures.filter(({ id }) => wanted.has(id));
  const known = explained.map(({ id }) => id);
  return [
    ...explained.map(({ id, message, path, line }) => ({
      test: id,
      message,
      places: path ? [{ path, line: line ?? undefined }] : [],
    })),
    ...ofTests(without(ids, known)),
  ].map((entry) =>
    gone.has(entry.test ?? "")
      ? { ...entry, remark: "It no longer runs; its old version fails." }
      : entry,
  );
}

/** What needs a look, the gravest first. */
export function concernsOf(evidence: Evidence, passed: boolean): Group[] {
  const { broken, stillFailing, missing, removed, renamed } = evidence;
  const toldElsewhere = [...broken, ...missing, ...renamed.map(({ before }) => before)];
  return filled([
    {
      label: "Broken",
      tone: "bad",
      meaning: "Passed before the change, and fails with it.",
      entries: ofFailures(broken, evidence),
    },
    {
      label: "Failing",
      tone: passed ? "warn" : "bad",
      meaning: passed
        ? "Failed before the change too, and is not held against it."
        : "Fails with the change, and did not pass before it.",
      entries: ofFailures(stillFailing, evidence),
    },
    {
      label: "Missing",
      tone: "bad",
      meaning: "Had to run with the change, and did not.",
      entries: ofTests(missing),
    },
    {
      label: "Removed",
      tone: "warn",
      meaning: "Ran before the change, and does not with it.",
      entries: ofTests(without(removed, toldElsewhere)),
    },
    {
      label: "Rewritten",
      tone: "warn",
      meaning: "Its old version fails on the new code, so the behaviour changed.",
      entries: ofTests(evidence.rewritten),
    },
    {
      label: "Vacuous",
      tone: "warn",
      meaning: "A new test that passes without the change too.",
      entries: ofTests(evidence.vacuous),
    },
    {
      label: "Untested",
      tone: "warn",
      meaning: "Can be undone with every test still passing.",
      entries: evidence.untested.map((place) => ({ places: [place] })),
    },
    {
      label: "Suspicious",
      tone: "warn",
      meaning: "May serve the tests and not the users.",
      entries: evidence.suspicious.map(({ reason, ...place }) => ({
        places: [place],
        remark: reason,
      })),
    },
    {
      label: "Settings changed",
      tone: "warn",
      meaning: "Can change what is installed, and which tests run.",
      entries: evidence.settingsChanged.map((path) => ({ places: [{ path }] })),
    },
    {
      label: "Flaky",
      tone: "warn",
      meaning: "Gave different results on the same code.",
      entries: ofTests(evidence.flaky),
    },
  ]);
}

/** The tests that were written for a bug report, by how they stand with the fix. */
export function reproductionOf({ reproduction }: Evidence): Group[] {
  const entries = (passes: boolean) =>
    reproduction
      .filter(({ after }) => (after === "passed") === passes)
      .map(({ id, path, line, before }) => ({
        test: id,
        message: before,
        places: path ? [{ path, line: line ?? undefined }] : [],
      }));
  return filled([
    {
      label: "Passes with the fix",
      tone: "good",
      meaning: "Written from the report and frozen. Before the fix it failed as shown.",
      entries: entries(true),
    },
    {
      label: "Not yet fixed",
      tone: "bad",
      meaning: "Written from the report and frozen. Without a fix it fails as shown.",
      entries: entries(false),
    },
  ]);
}

/** The tests that need the change, each with the hunks that it was seen to need. */
export function proofOf({ fixed, hunks, renamed }: Evidence): Group[] {
  const needs = new Map<string, Hunk[]>(fixed.map((id) => [id, []]));
  for (const hunk of hunks) for (const id of hunk.neededBy) needs.get(id)?.push(hunk);
  return filled([
    {
      label: "Fixed",
      tone: "good",
      meaning: "Fails without the change, and passes with it.",
      entries: [...needs].map(([test, places]) => ({ test, places })),
    },
    {
      label: "Renamed",
      tone: "plain",
      meaning: "Goes on under another name.",
      entries: renamed.map(({ before, after }) => ({ test: after, remark: `Was ${before}` })),
    },
  ]);
}

/** Such as "2 needed, 1 needed by no test". */
export function tallyOfHunks(hunks: Hunk[]): string {
  return Object.entries(HUNK_STATES)
    .map(
      ([state, { label }]) => [hunks.filter((hunk) => hunk.state === state).length, label] as const,
    )
    .filter(([count]) => count > 0)
    .map(([count, label]) => `${count} ${label.toLowerCase()}`)
    .join(", ");
}
