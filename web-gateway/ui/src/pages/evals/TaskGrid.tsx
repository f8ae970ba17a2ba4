import { memo, useEffect, useMemo, useState } from "react";
import { Link, useSearchParams } from "react-router";
import type { EvalSummary, SampleResult } from "@/api/types";
import { LongList } from "@/components/LongList";
import { Panel } from "@/components/Panel";
import { SearchBox } from "@/components/SearchBox";
import { Empty, Loading } from "@/components/States";
import { ToneIcon } from "@/components/ToneIcon";
import { counted, formatCount } from "@/lib/format";
import { useUrlText } from "@/lib/useUrlText";
import { VERDICTS, type Standing } from "@/lib/vocabulary";
import { tasksMatching, type Grid, type Task } from "./grid";
import css from "./TaskGrid.module.css";
import { reward } from "./words";

// A task with more takes several rows, so that only the squares in view are in the page.
const SAMPLES_PER_ROW = 20;
const MAX_SQUARES = 500;

type State = EvalSummary["state"];

function noteOf(samples: SampleResult[], invalidReason?: string): string {
  if (invalidReason) return `Invalid. ${invalidReason}`;
  const unfixed = samples.find(({ verdict }) => verdict && verdict !== "fixed");
  const why = unfixed?.verdict && `${VERDICTS[unfixed.verdict].label}. ${unfixed.message ?? ""}`;
  const rewards = samples.flatMap(({ harbor }) => harbor?.reward ?? []);
  const mean = rewards.reduce((sum, one) => sum + one, 0) / rewards.length;
  const earned =
    rewards.length > 0 && `${rewards.length > 1 ? "Mean reward" : "Reward"} ${reward(mean)}.`;
  return [earned, why].filter(Boolean).join(" ");
}

/** The filter, and the sample that was opened, are in the URL: going back returns to them. */
export function TaskGrid({ grid: { summary, tasks } }: { grid: Grid }) {
  const filter = useUrlText("filter");
  const [search] = useSearchParams();
  const [asked] = useState({ task: search.get("task"), sample: Number(search.get("sample")) });
  const [isRevealing, setRevealing] = useState(false);
  // Not at once, since the shell puts a new page at its top.
  useEffect(() => setRevealing(asked.task !== null), [asked]);

  const shown = useMemo(() => tasksMatching(tasks, filter.typed), [tasks, filter.typed]);
  const rowsPerTask = Math.ceil(summary.samples / SAMPLES_PER_ROW);
  const rows = useMemo(
    () => [...Array(shown.length * rowsPerTask).keys()],
    [shown.length, rowsPerTask],
  );
  const position = isRevealing ? shown.findIndex(({ id }) => id === asked.task) : -1;
  const line = Math.ceil((asked.sample || 1) / SAMPLES_PER_ROW) - 1;
  const index = position * rowsPerTask + Math.max(0, Math.min(line, rowsPerTask - 1));

  const isLoading = tasks.length < summary.tasks;
  const note =
    shown.length < summary.tasks
      ? `${formatCount(shown.length)} of ${counted(summary.tasks, "task")}`
      : "Each square opens a sample's run";
  const box = <SearchBox label="Filter tasks" value={filter.typed} onChange={filter.type} />;
  return (
    <Panel title="Tasks" note={note} actions={box}>
      {shown.length === 0 && !isLoading && <Empty title="No task matches" />}
      <LongList
        label="Tasks by samples"
        items={rows}
        itemHeight={37}
        maxWhole={MAX_SQUARES / Math.min(summary.samples, SAMPLES_PER_ROW)}
        className={css.list}
        reveal={position < 0 ? undefined : { index, onDone: () => setRevealing(false) }}
      >
        {(row) => {
          const task = shown[Math.floor(row / rowsPerTask)] as Task;
          const from = (row % rowsPerTask) * SAMPLES_PER_ROW;
          const place = { task: task.id, sample: from > 0 ? String(from + 1) : "" };
          return (
            <div onClickCapture={() => filter.save(place)}>
              <Row task={task} from={from} state={summary.state} />
            </div>
          );
        }}
      </LongList>
      {isLoading && <Loading />}
    </Panel>
  );
}

const Row = memo(function Row({ task, from, state }: { task: Task; from: number; state: State }) {
  const samples = task.samples.slice(from, from + SAMPLES_PER_ROW);
  const note = noteOf(samples, task.invalidReason);
  return (
    <div className={css.task}>
      <div>
        <code>{task.id}</code>
        {task.samples.length > SAMPLES_PER_ROW && (
          <span className="small muted">
            {" "}
            samples {from + 1} to {from + samples.length}
          </span>
        )}
      </div>
      <div className={css.samples}>
        {samples.map((sample) => (
          <Cell
            key={sample.sample}
            sample={sample}
            invalid={Boolean(task.invalidReason)}
            state={state}
          />
        ))}
      </div>
      <span className={css.note} title={note}>
        {note}
      </span>
    </div>
  );
});

function Cell({
  sample,
  invalid,
  state,
}: {
  sample: SampleResult;
  invalid: boolean;
  state: State;
}) {
  const isLive = state === "running";
  let standing: Standing | undefined;
  if (invalid) standing = { label: "Invalid task", tone: "plain" };
  else if (sample.verdict) standing = VERDICTS[sample.verdict];
  else if (sample.runId) {
    standing = isLive
      ? { label: "Running", tone: "busy" }
      : { label: "Interrupted", tone: "plain" };
  }

  const earned = sample.harbor?.reward ?? null;
  const label = [
    `${sample.taskId}, sample ${sample.sample}: ${standing?.label ?? (isLive ? "Waiting" : "Not run")}`,
    ...(earned === null ? [] : [`reward ${reward(earned)}`]),
  ].join(", ");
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
