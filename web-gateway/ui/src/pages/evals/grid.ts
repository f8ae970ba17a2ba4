// An evaluation's results, put together from its pages and its changes.
import type { Eval, EvalSummary, SampleResult } from "@/api/types";
import { VERDICTS } from "@/lib/vocabulary";

export interface Task {
  id: string;
  samples: SampleResult[];
  invalidReason?: string;
}

export interface Grid {
  summary: EvalSummary;
  warnings: string[];
  /** A task that has not changed stays the same object. */
  tasks: Task[];
  /** Of each task, by its id. It only grows, and so is shared with earlier grids. */
  positions: Map<string, number>;
  differences: Eval["differences"];
  /** It has every change up to this one. */
  revision: number;
  /** There is more to ask for at once. */
  isBehind: boolean;
}

function merged(grid: Grid | undefined, part: Eval): Omit<Grid, "revision" | "isBehind"> {
  const { results, invalidTasks, differences, warnings, ...summary } = part;
  const positions = grid?.positions ?? new Map<string, number>();
  const before = grid?.tasks ?? [];
  const tasks = results.length + invalidTasks.length > 0 ? [...before] : before;
  function editable(id: string): Task {
    const position = positions.get(id) ?? tasks.length;
    positions.set(id, position);
    const task = tasks[position];
    if (task && task !== before[position]) return task;
    return (tasks[position] = { ...task, id, samples: [...(task?.samples ?? [])] });
  }
  for (const result of results) editable(result.taskId).samples[result.sample - 1] = result;
  for (const { taskId, reason } of invalidTasks) editable(taskId).invalidReason ??= reason;

  // A sample's two results are final, but may come both in a page and as a change.
  let all = grid?.differences ?? [];
  if (differences.length > 0) {
    const keyed = [...all, ...differences].map(
      (one) => [`${one.sample} ${one.taskId}`, one] as const,
    );
    all = [...new Map(keyed).values()];
  }
  return { summary, warnings: grid?.warnings ?? warnings, tasks, positions, differences: all };
}

/** Changes are asked for from the first page's revision, so none is lost between two pages. */
export function withPage(grid: Grid | undefined, page: Eval): Grid {
  const revision = grid?.revision ?? page.revision;
  return { ...merged(grid, page), revision, isBehind: page.more || revision < page.revision };
}

export function withChanges(grid: Grid, changes: Eval): Grid {
  return { ...merged(grid, changes), revision: changes.revision, isBehind: changes.more };
}

/** A verdict's own name finds the tasks with such a sample: "fixed" is not part of "not fixed". */
export function tasksMatching(tasks: Task[], filter: string): Task[] {
  const wanted = filter.trim().toLowerCase();
  if (!wanted) return tasks;
  const has = (text?: string | null) => Boolean(text?.toLowerCase().includes(wanted));
  const [named] =
    Object.entries(VERDICTS).find(([key, { label }]) =>
      [key, label.toLowerCase()].includes(wanted),
    ) ?? [];
  const matches = ({ verdict, message }: SampleResult) =>
    named ? verdict === named : has(verdict && VERDICTS[verdict].label) || has(message);
  return tasks.filter(
    ({ id, samples, invalidReason }) =>
      has(id) ||
      (invalidReason ? !named && has(`Invalid. ${invalidReason}`) : samples.some(matches)),
  );
}
