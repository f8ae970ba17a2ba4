import { useMemo, useState } from "react";
import { Link } from "react-router";
import type { Eval, SampleResult } from "@/api/types";
import { LongList } from "@/components/LongList";
import { Panel } from "@/components/Panel";
import { matching, SearchBox } from "@/components/SearchBox";
import { Empty } from "@/components/States";
import { ToneIcon } from "@/components/ToneIcon";
import { VERDICTS, type Standing } from "@/lib/vocabulary";
import css from "./TaskGrid.module.css";

interface Task {
  id: string;
  samples: SampleResult[];
  invalidReason?: string;
}

function tasksOf({ results, invalidTasks }: Eval): Task[] {
  const reasons = new Map(invalidTasks.map(({ taskId, reason }) => [taskId, reason]));
  const tasks = new Map<string, Task>();
  for (const result of results) {
    const id = result.taskId;
    const task = tasks.get(id) ?? { id, samples: [], invalidReason: reasons.get(id) };
    task.samples.push(result);
    tasks.set(id, task);
  }
  return [...tasks.values()];
}

function noteOf({ samples, invalidReason }: Task): string {
  if (invalidReason) return `Invalid. ${invalidReason}`;
  const unfixed = samples.find(({ verdict }) => verdict && verdict !== "fixed");
  return unfixed?.verdict ? `${VERDICTS[unfixed.verdict].label}. ${unfixed.message ?? ""}` : "";
}

export function TaskGrid({ evaluation }: { evaluation: Eval }) {
  const [query, setQuery] = useState("");
  const tasks = useMemo(() => tasksOf(evaluation), [evaluation]);
  const shown = matching(tasks, query, (task) => `${task.id} ${noteOf(task)}`);
  const search = <SearchBox label="Filter tasks" value={query} onChange={setQuery} />;
  return (
    <Panel title="Tasks" note="Each square opens a sample's run" actions={search}>
      {shown.length === 0 && <Empty title="No task matches" />}
      <LongList label="Tasks by samples" items={shown} itemHeight={37} className={css.list}>
        {(task) => (
          <div className={css.task}>
            <code className="ellipsis" title={task.id}>
              {task.id}
            </code>
            <div className={css.samples}>
              {task.samples.map((sample) => (
                <Cell
                  key={sample.sample}
                  sample={sample}
                  invalid={Boolean(task.invalidReason)}
                  live={evaluation.state === "running"}
                />
              ))}
            </div>
            <span className={css.note} title={noteOf(task)}>
              {noteOf(task)}
            </span>
          </div>
        )}
      </LongList>
    </Panel>
  );
}

function Cell({
  sample,
  invalid,
  live,
}: {
  sample: SampleResult;
  invalid: boolean;
  live: boolean;
}) {
  let standing: Standing | undefined;
  if (invalid) standing = { label: "Invalid task", tone: "plain" };
  else if (sample.verdict) standing = VERDICTS[sample.verdict];
  else if (sample.runId && live) standing = { label: "Running", tone: "busy" };

  const label = `${sample.taskId}, sample ${sample.sample}: ${standing?.label ?? "Waiting"}`;
  const look = {
    className: css.cell,
    "data-tone": standing?.tone,
    "aria-label": label,
    title: label,
  };
  const icon = standing && <ToneIcon tone={standing.tone} size={14} />;
  return sample.runId ? (
    <Link to={`/runs/${sample.runId}`} {...look}>
      {icon}
    </Link>
  ) : (
    <span role="img" {...look}>
      {icon}
    </span>
  );
}
