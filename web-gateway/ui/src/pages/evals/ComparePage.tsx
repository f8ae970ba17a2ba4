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
import { counted, shortId } from "@/lib/format";
import { useTitle } from "@/lib/useTitle";
import { NotFound } from "@/shell/NotFound";
import { Axis, IntervalChart } from "./Charts";
import css from "./Evals.module.css";
import { comparisonQuery } from "./queries";
import { StateBadge } from "./StateBadge";
import { engineName, evalName, interval, percent } from "./words";

const points = (share: number) => `${share < 0 ? "−" : "+"}${Math.abs(100 * share).toFixed(1)}`;

export default function ComparePage() {
  useTitle("Comparison");
  const { id = "", other = "" } = useParams();
  const query = useQuery(comparisonQuery(id, other));
  if (hasStatus(query.error, 404)) return <NotFound what="evaluation" />;
  const swap = (
    <LinkButton icon={ArrowSwitchIcon} to={`/evals/${other}/compare/${id}`}>
      Swap A and B
    </LinkButton>
  );
  return (
    <>
      <PageHeader title="Comparison" actions={swap}>
        Paired by task, and tested with the exact McNemar test.
      </PageHeader>
      <Loaded query={query}>{(comparison) => <Comparison {...comparison} />}</Loaded>
    </>
  );
}

function Comparison({ difference, unpairedTasks, ...comparison }: EvalComparison) {
  const unpaired =
    unpairedTasks > 0 ? `, and not the ${unpairedTasks} that one side lacks or left out` : "";
  return (
    <>
      <Notice tone={comparison.significant ? "good" : "warn"}>{comparison.conclusion}</Notice>
      <Panel
        title="Resolve rates"
        note={`over ${counted(comparison.pairedTasks, "task")}${unpaired}`}
        padded
      >
        <div className={css.sides}>
          <Side letter="A" summary={comparison.a} rate={comparison.rateA} />
          <Side letter="B" summary={comparison.b} rate={comparison.rateB} />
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
        <Flips title="Better in A" flips={comparison.betterInA} />
        <Flips title="Better in B" flips={comparison.betterInB} />
      </div>
    </>
  );
}

function Side({ letter, summary, rate }: { letter: string; summary: EvalSummary; rate: Estimate }) {
  return (
    <>
      <div>
        <strong>
          {letter}: {percent(rate.value)}
        </strong>{" "}
        <Link to={`/evals/${summary.id}`}>{evalName(summary)}</Link>{" "}
        {summary.state !== "finished" && <StateBadge state={summary.state} />}
        <p className="small muted">
          95% interval {interval(rate)} · {engineName(summary)} · {shortId(summary.id)}
        </p>
      </div>
      <div>
        <IntervalChart estimate={rate} />
        <Axis />
      </div>
    </>
  );
}

function Flips({ title, flips }: { title: string; flips: Flip[] }) {
  return (
    <Panel title={title} note={counted(flips.length, "task")}>
      {flips.length === 0 ? (
        <Empty title="None" />
      ) : (
        <LongList label={`Tasks ${title}`} items={flips} itemHeight={32} className={css.flips}>
          {({ taskId, a, b }) => (
            <div className={css.flip}>
              <code className="ellipsis">{taskId}</code>
              <span className="small muted">
                A {Math.round(100 * a)}% · B {Math.round(100 * b)}%
              </span>
            </div>
          )}
        </LongList>
      )}
    </Panel>
  );
}
