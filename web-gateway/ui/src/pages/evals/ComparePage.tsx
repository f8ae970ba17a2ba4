import { ArrowSwitchIcon } from "@primer/octicons-react";
import { useQuery } from "@tanstack/react-query";
import { Link, useParams } from "react-router";
import { hasStatus } from "@/api/client";
import type { Estimate, EvalComparison, EvalSummary, Flip } from "@/api/types";
import { LinkButton } from "@/components/Button";
import { LongList } from "@/components/LongList";
import { Notice } from "@/components/Notice";
import { PageHeader } from "@/components/PageHeader";
import { Panel } from "@/components/Panel";
import { Empty, Loaded } from "@/components/States";
import { asSentence, counted, shortId } from "@/lib/format";
import { useTitle } from "@/lib/useTitle";
import { NotFound } from "@/shell/NotFound";
import { Axis, IntervalChart } from "./Charts";
import css from "./Evals.module.css";
import { comparisonQuery } from "./queries";
import { StateBadge } from "./StateBadge";
import { WholeIds } from "./WholeIds";
import { engineName, evalName, interval, percent } from "./words";

const points = (share: number) => `${share < 0 ? "−" : "+"}${Math.abs(100 * share).toFixed(1)}`;

export default function ComparePage() {
  useTitle("Comparison");
  return (
    <WholeIds path="/evals/:id/compare/:other">
      <LoadedComparison />
    </WholeIds>
  );
}

function LoadedComparison() {
  const { id = "", other = "" } = useParams();
  const query = useQuery(comparisonQuery(id, other));
  if (hasStatus(query.error, 404)) return <NotFound what="evaluation" />;
  const unpaired = hasStatus(query.error, 409) ? query.error : null;
  const actions = (
    <div className="row">
      <LinkButton to={`/evals?compare=${id}`}>Choose another B</LinkButton>
      {!unpaired && (
        <LinkButton icon={ArrowSwitchIcon} to={`/evals/${other}/compare/${id}`}>
          Swap A and B
        </LinkButton>
      )}
    </div>
  );
  return (
    <>
      <PageHeader title="Comparison" actions={actions}>
        Paired by task, over all their samples, and tested with an exact sign test.
      </PageHeader>
      {unpaired ? (
        <Notice tone="warn">
          {asSentence(unpaired.message)} Open <Link to={`/evals/${id}`}>A</Link> or{" "}
          <Link to={`/evals/${other}`}>B</Link>.
        </Notice>
      ) : (
        <Loaded query={query}>{(comparison) => <Comparison {...comparison} />}</Loaded>
      )}
    </>
  );
}

function Comparison({ difference, unpairedTasks, ...comparison }: EvalComparison) {
  const sides = { idA: comparison.a.id, idB: comparison.b.id };
  const unpaired =
    unpairedTasks > 0 ? `, and not the ${unpairedTasks} that one side lacks or left out` : "";
  return (
    <>
      <Notice tone={comparison.significant ? "good" : "warn"}>{comparison.conclusion}</Notice>
      <Panel
        title="Resolve rates"
        note={`paired on ${counted(comparison.pairedTasks, "task")}${unpaired}`}
        padded
      >
        <div className={css.sides}>
          <Side letter="A" summary={comparison.a} paired={comparison.rateA} />
          <Side letter="B" summary={comparison.b} paired={comparison.rateB} />
          <div>
            <strong>A less B: {points(difference.value ?? 0)} points</strong>
            <p className="small muted">
              95% interval {points(difference.low)} to {points(difference.high)}
            </p>
          </div>
          <div>
            <IntervalChart estimate={difference} from={-1} tone="patch" />
            <Axis labels={["B is better", "0", "A is better"]} />
          </div>
        </div>
      </Panel>
      <div className={css.halves}>
        <Flips title="Better in A" flips={comparison.betterInA} {...sides} />
        <Flips title="Better in B" flips={comparison.betterInB} {...sides} />
      </div>
    </>
  );
}

/** Its rate is the one on its own page. Over the paired tasks alone it may be another. */
function Side({
  letter,
  summary,
  paired,
}: {
  letter: string;
  summary: EvalSummary;
  paired: Estimate;
}) {
  const rate = summary.resolveRate;
  return (
    <>
      <div>
        <strong>
          {letter}: {percent(rate.value)}
        </strong>{" "}
        <Link to={`/evals/${summary.id}`}>{evalName(summary)}</Link>{" "}
        {summary.state !== "finished" && <StateBadge state={summary.state} />}
        <p className="small muted">
          {percent(paired.value) !== percent(rate.value) && `${percent(paired.value)} as paired · `}
          95% interval {interval(rate)} · {counted(summary.samples, "sample")} a task ·{" "}
          {engineName(summary)} · {shortId(summary.id)}
        </p>
      </div>
      <div>
        <IntervalChart estimate={rate} />
        <Axis />
      </div>
    </>
  );
}

interface FlipsProps {
  title: string;
  flips: Flip[];
  idA: string;
  idB: string;
}

function Flips({ title, flips, idA, idB }: FlipsProps) {
  /** A sample with no patch has no run, so that side leads to the task's row. */
  const side = (letter: string, share: number, taskId: string, id: string, run: string | null) => (
    <Link to={run ? `/runs/${run}` : `/evals/${id}?task=${encodeURIComponent(taskId)}`}>
      <span className="unseen">{taskId} in </span>
      {letter} {Math.round(100 * share)}%
    </Link>
  );
  return (
    <Panel title={title} note={counted(flips.length, "task")}>
      {flips.length === 0 ? (
        <Empty title="None" />
      ) : (
        <LongList label={`Tasks ${title}`} items={flips} itemHeight={32} className={css.flips}>
          {({ taskId, a, b, runA, runB }) => (
            <div className={css.flip}>
              <code>{taskId}</code>
              <span className={css.runs}>
                {side("A", a, taskId, idA, runA)}
                {side("B", b, taskId, idB, runB)}
              </span>
            </div>
          )}
        </LongList>
      )}
    </Panel>
  );
}
