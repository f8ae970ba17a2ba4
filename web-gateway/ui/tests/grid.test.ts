import { expect, test } from "vitest";
import type { Eval, Verdict } from "@/api/types";
import { tasksMatching, withChanges, withPage } from "@/pages/evals/grid";

type Sample = [taskId: string, sample: number, verdict: Verdict | null];

function reply(revision: number, samples: Sample[], rest: Partial<Eval> = {}): Eval {
  const results = samples.map(([taskId, sample, verdict]) => ({ taskId, sample, verdict }));
  return {
    revision,
    more: false,
    results,
    invalidTasks: [],
    differences: [],
    warnings: [],
    ...rest,
  } as Eval;
}

test("a change made between two pages is still asked for", () => {
  const first = withPage(undefined, reply(5, [["a", 1, null]], { more: true }));
  const second = withPage(first, reply(9, [["b", 1, "fixed"]]));
  expect([second.revision, second.isBehind]).toEqual([5, true]);

  const last = withChanges(second, reply(9, [["a", 1, "flaky"]]));
  expect(last.tasks.map(({ samples }) => samples[0]?.verdict)).toEqual(["flaky", "fixed"]);
  expect(last.isBehind).toBe(false);
  expect(last.tasks[1]).toBe(second.tasks[1]);
  expect(second.tasks[0]?.samples[0]?.verdict).toBeNull();
});

test("a filter looks at every sample, and a verdict's name means only that verdict", () => {
  const samples: Sample[] = [
    ["a", 1, "not_fixed"],
    ["a", 2, "regressed"],
    ["b", 1, "fixed"],
    ["b", 2, "fixed"],
    ["c", 1, "no_patch"],
    ["c", 2, "fixed"],
  ];
  const { tasks } = withPage(undefined, reply(1, samples));
  const found = (filter: string) => tasksMatching(tasks, filter).map(({ id }) => id);
  expect(found(" Fixed")).toEqual(["b", "c"]);
  expect(found("not_fixed")).toEqual(["a"]);
  expect(found("regress")).toEqual(["a"]);
});
