import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Link, useSearchParams } from "react-router";
import type { EvalSummary } from "@/api/types";
import { LinkButton } from "@/components/Button";
import { PageHeader } from "@/components/PageHeader";
import { Empty, Loaded } from "@/components/States";
import table from "@/components/Table.module.css";
import { TimeAgo } from "@/components/TimeAgo";
import { formatCount, shortId } from "@/lib/format";
import { useTitle } from "@/lib/useTitle";
import { IntervalChart } from "./Charts";
import css from "./Evals.module.css";
import { evalsQuery } from "./queries";
import { StateBadge } from "./StateBadge";
import { engineName, evalName, percent } from "./words";

export default function EvalsPage() {
  useTitle("Evaluations");
  const cursor = useSearchParams()[0].get("cursor") ?? undefined;
  const page = useQuery({ ...evalsQuery(cursor), placeholderData: keepPreviousData });
  return (
    <>
      <PageHeader title="Evaluations">
        Each resolve rate is drawn on its 95% interval. Open one to compare it with another.
      </PageHeader>
      <Loaded query={page}>
        {({ evals, nextCursor }) => (
          <>
            <div className={table.sheet}>
              {evals.length > 0 ? (
                <EvalTable evals={evals} />
              ) : (
                <Empty title="No evaluations yet">
                  <p>
                    Start one with <code>fixrunner eval SUITE</code>, and watch it here.
                  </p>
                </Empty>
              )}
            </div>
            <div className={table.pages}>
              {cursor && <LinkButton to="/evals">Newest</LinkButton>}
              {nextCursor && <LinkButton to={`?cursor=${nextCursor}`}>Older</LinkButton>}
            </div>
          </>
        )}
      </Loaded>
    </>
  );
}

function EvalTable({ evals }: { evals: EvalSummary[] }) {
  return (
    <table className={table.table}>
      <thead>
        <tr>
          <th>Evaluation</th>
          <th>Resolved</th>
          <th className={table.extra}>Engine</th>
          <th className={table.figure}>Samples</th>
          <th className={table.figure}>Created</th>
          <th className={table.figure}>State</th>
        </tr>
      </thead>
      <tbody>
        {evals.map((one) => (
          <tr key={one.id}>
            <td className={table.name}>
              <Link to={`/evals/${one.id}`}>
                <code>{shortId(one.id)}</code> <span className="ellipsis">{evalName(one)}</span>
              </Link>
            </td>
            <td>
              <div className={css.rate}>
                {percent(one.resolveRate.value)}
                <IntervalChart estimate={one.resolveRate} />
              </div>
              {one.swebench && `${percent(one.swebench.resolveRate.value)} by SWE-bench's rule`}
            </td>
            <td className={table.extra}>{engineName(one)}</td>
            <td className={table.figure}>
              {formatCount(one.progress.ended)} / {formatCount(one.progress.total)}
            </td>
            <td className={table.figure}>
              <TimeAgo time={one.createdAt} />
            </td>
            <td className={table.figure}>
              <StateBadge state={one.state} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
