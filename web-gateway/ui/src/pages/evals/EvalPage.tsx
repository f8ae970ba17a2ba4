import { useQuery } from "@tanstack/react-query";
import { useParams } from "react-router";
import { hasStatus } from "@/api/client";
import type { Eval, EvalSummary } from "@/api/types";
import { Fact, Facts } from "@/components/Facts";
import { Panel } from "@/components/Panel";
import { Loaded } from "@/components/States";
import { counted, formatCost, formatCount, formatDuration } from "@/lib/format";
import { useTitle } from "@/lib/useTitle";
import { NotFound } from "@/shell/NotFound";
import { Axis, IntervalChart, VerdictChart } from "./Charts";
import { Differences } from "./Differences";
import { EvalHeader } from "./EvalHeader";
import css from "./Evals.module.css";
import { evalQuery } from "./queries";
import { TaskGrid } from "./TaskGrid";
import { evalName, interval, percent } from "./words";

export default function EvalPage() {
  const { id = "" } = useParams();
  const query = useQuery(evalQuery(id));
  if (hasStatus(query.error, 404)) return <NotFound what="evaluation" />;
  return <Loaded query={query}>{(evaluation) => <EvalView evaluation={evaluation} />}</Loaded>;
}

function EvalView({ evaluation }: { evaluation: Eval }) {
  useTitle(evalName(evaluation));
  return (
    <>
      <EvalHeader summary={evaluation} />
      {evaluation.state !== "finished" && <Progress {...evaluation.progress} />}
      <div className={css.halves}>
        <Rate summary={evaluation} />
        <Panel title="Verdicts" note="of the valid tasks' samples" padded>
          <VerdictChart verdicts={evaluation.verdicts} />
        </Panel>
      </div>
      <SwebenchScore summary={evaluation} />
      <Differences evaluation={evaluation} />
      <TaskGrid evaluation={evaluation} />
    </>
  );
}

function Progress({ ended, total, secondsLeft }: EvalSummary["progress"]) {
  return (
    <label className={css.progress}>
      {formatCount(ended)} of {counted(total, "sample")} done
      {secondsLeft ? `, about ${formatDuration(secondsLeft * 1000)} left` : ""}
      <progress value={ended} max={total} />
    </label>
  );
}

function SwebenchScore({ summary: { swebench, samples } }: { summary: EvalSummary }) {
  if (!swebench) return null;
  return (
    <Panel title="By SWE-bench's rule" note="over all rows" padded>
      <p className={css.headline}>
        <strong>{percent(swebench.resolveRate.value)}</strong>
        <span className="muted">
          {formatCount(swebench.resolved)} of {counted(swebench.rows, "row")}
          {samples > 1 && " at least once"}, 95% interval {interval(swebench.resolveRate)}
        </span>
      </p>
      <IntervalChart estimate={swebench.resolveRate} />
      <Axis />
    </Panel>
  );
}

function Rate({ summary }: { summary: EvalSummary }) {
  const { resolveRate, usage, samples } = summary;
  const passAtK = Object.entries(summary.passAtK)
    .filter(([k], index, all) => index < 5 || k === "10" || index === all.length - 1)
    .map(([k, chance]) => `@${k} ${percent(chance)}`);
  const leftOut = [
    summary.invalid > 0 && counted(summary.invalid, "invalid task"),
    summary.infraErrors > 0 && counted(summary.infraErrors, "infrastructure error"),
  ];
  return (
    <Panel title="Resolve rate" note={samples > 1 && "the mean over tasks"} padded>
      <div className="stack">
        <div>
          <p className={css.headline}>
            <strong>{percent(resolveRate.value)}</strong>
            <span className="muted">
              {resolveRate.value === null
                ? "No valid task is judged"
                : `95% interval ${interval(resolveRate)}`}
            </span>
          </p>
          <IntervalChart estimate={resolveRate} />
          <Axis />
        </div>
        <Facts>
          <Fact name="Resolved">
            {formatCount(summary.resolved)} of {counted(summary.counted, "task")}
            {samples > 1 && ", at least once"}
          </Fact>
          <Fact name="pass@k">{samples > 1 && passAtK.join(" · ")}</Fact>
          <Fact name="Left out">{leftOut.filter(Boolean).join(", ")}</Fact>
          <Fact name="Tokens">
            {usage.inputTokens > 0 &&
              `${formatCount(usage.inputTokens)} in, ${formatCount(usage.outputTokens)} out`}
          </Fact>
          <Fact name="Cost">{usage.costUsd !== null && formatCost(usage.costUsd)}</Fact>
          <Fact name="Time in runs">{formatDuration(summary.runTimeMs)}</Fact>
        </Facts>
      </div>
    </Panel>
  );
}
