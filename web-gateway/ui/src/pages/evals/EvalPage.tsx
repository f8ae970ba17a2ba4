import { useQuery } from "@tanstack/react-query";
import { useParams } from "react-router";
import { hasStatus } from "@/api/client";
import type { EvalSummary } from "@/api/types";
import { Fact, Facts } from "@/components/Facts";
import { Notice } from "@/components/Notice";
import { Panel } from "@/components/Panel";
import { Loaded } from "@/components/States";
import { counted, formatCost, formatCount, formatDuration } from "@/lib/format";
import { useTitle } from "@/lib/useTitle";
import { NotFound } from "@/shell/NotFound";
import { Axis, IntervalChart, VerdictChart } from "./Charts";
import { Differences } from "./Differences";
import { EvalHeader } from "./EvalHeader";
import css from "./Evals.module.css";
import type { Grid } from "./grid";
import { gridQuery } from "./queries";
import { TaskGrid } from "./TaskGrid";
import { WholeIds } from "./WholeIds";
import { evalName, interval, percent, reward } from "./words";

export default function EvalPage() {
  return (
    <WholeIds path="/evals/:id">
      <LoadedEval />
    </WholeIds>
  );
}

function LoadedEval() {
  const { id = "" } = useParams();
  const query = useQuery(gridQuery(id));
  if (hasStatus(query.error, 404)) return <NotFound what="evaluation" />;
  return <Loaded query={query}>{(grid) => <EvalView grid={grid} />}</Loaded>;
}

function EvalView({ grid }: { grid: Grid }) {
  const { summary } = grid;
  useTitle(evalName(summary));
  return (
    <>
      <EvalHeader summary={summary} />
      {grid.warnings.map((warning) => (
        <Notice key={warning} tone="warn">
          {warning}
        </Notice>
      ))}
      {summary.state !== "finished" && <Progress {...summary.progress} />}
      <div className={css.halves}>
        <Rate summary={summary} />
        <Panel title="Verdicts" note="of the valid tasks' samples" padded>
          <VerdictChart verdicts={summary.verdicts} />
        </Panel>
      </div>
      <Rewards summary={summary} />
      <SwebenchScore summary={summary} />
      <Differences differences={grid.differences} samples={summary.samples} />
      <TaskGrid grid={grid} />
    </>
  );
}

function Progress({ judged, total, secondsLeft }: EvalSummary["progress"]) {
  return (
    <label className={css.progress}>
      {formatCount(judged)} of {counted(total, "sample")} judged
      {secondsLeft ? `, about ${formatDuration(secondsLeft * 1000)} left` : ""}
      <progress value={judged} max={total} />
    </label>
  );
}

function Rewards({ summary: { harbor } }: { summary: EvalSummary }) {
  if (!harbor) return null;
  const { meanReward, unrewardedSamples, meanRewardWithZeros } = harbor;
  return (
    <Panel title="Reward" note="the mean over tasks, as their verifiers gave it" padded>
      <p className={css.headline}>
        <strong>{reward(meanReward)}</strong>
        {unrewardedSamples > 0 && (
          <span className="muted">
            {reward(meanRewardWithZeros)} with a 0 for the {counted(unrewardedSamples, "sample")}{" "}
            with no reward
          </span>
        )}
      </p>
    </Panel>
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
  const { verdicts, progress } = summary;
  const unfinished = summary.state === "running" ? 0 : progress.total - progress.ended;
  const leftOut = Object.entries({
    "invalid task": summary.invalid,
    "infrastructure error": summary.infraErrors,
    "unrewarded sample": verdicts.no_reward,
    "cancelled sample": verdicts.cancelled,
    "unfinished sample": unfinished,
  }).flatMap(([noun, count]) => (count ? counted(count, noun) : []));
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
          <Fact name="Left out">{leftOut.join(", ")}</Fact>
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
