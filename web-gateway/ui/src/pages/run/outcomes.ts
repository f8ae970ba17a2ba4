// Tests before and after the patch, and what the verdict made of each.
import type { Evidence, Run, TestResult } from "@/api/types";
import type { Standing } from "@/lib/vocabulary";

/** In the order in which a reader wants them. */
const OUTCOMES = {
  broken: { label: "broken", tone: "bad" },
  stillFailing: { label: "still failing", tone: "bad" },
  missing: { label: "missing", tone: "bad" },
  failed: { label: "failing", tone: "bad" },
  flaky: { label: "flaky", tone: "warn" },
  unproven: { label: "unproven", tone: "warn" },
  removed: { label: "removed", tone: "warn" },
  rewritten: { label: "rewritten", tone: "warn" },
  vacuous: { label: "vacuous", tone: "warn" },
  fixed: { label: "fixed", tone: "good" },
  renamed: { label: "renamed", tone: "plain" },
  skipped: { label: "skipped", tone: "plain" },
  passed: { label: "passing", tone: "plain" },
} satisfies Record<string, Standing>;

export type Outcome = keyof typeof OUTCOMES;

const ORDER = Object.keys(OUTCOMES) as Outcome[];

export const standingOfOutcome = (outcome: Outcome): Standing => OUTCOMES[outcome];

export interface TestRow {
  id: string;
  before?: TestResult;
  after?: TestResult;
  outcome: Outcome;
}

type Judged = Pick<Run, "verdict" | "evidence">;

/** The tests that the evidence names, by outcome. A pass under a patch that tampered proves nothing. */
export function judgedTests({ verdict, evidence }: Judged): [Outcome, string[]][] {
  if (!evidence) return [];
  const { fixed, stillFailing, broken, missing, flaky }: Evidence = evidence;
  return [
    [verdict === "tampered" ? "unproven" : "fixed", fixed],
    ["stillFailing", stillFailing],
    ["broken", broken],
    ["missing", missing],
    ["flaky", flaky],
  ];
}

/** Only the verdict calls a test fixed or broken. Others go by their latest result. */
export function compareTests(before: TestResult[], after: TestResult[], run: Judged): TestRow[] {
  const rows = new Map<string, TestRow>();
  const merge = (id: string, part: Omit<TestRow, "id">) =>
    rows.set(id, { ...rows.get(id), id, ...part });
  for (const test of before) merge(test.id, { before: test, outcome: test.status });
  for (const test of after) merge(test.id, { after: test, outcome: test.status });
  for (const { id, status } of run.verdict === "tampered" ? after : []) {
    if (status === "passed") merge(id, { outcome: "unproven" });
  }
  for (const id of run.evidence?.vacuous ?? []) merge(id, { outcome: "vacuous" });
  for (const id of run.evidence?.removed ?? []) merge(id, { outcome: "removed" });
  for (const { before } of run.evidence?.renamed ?? []) merge(before, { outcome: "renamed" });
  for (const [outcome, ids] of judgedTests(run)) for (const id of ids) merge(id, { outcome });
  // These passed before as well, so "fixed" would puzzle.
  for (const id of run.evidence?.rewritten ?? []) merge(id, { outcome: "rewritten" });
  return [...rows.values()].sort((a, b) => ORDER.indexOf(a.outcome) - ORDER.indexOf(b.outcome));
}
