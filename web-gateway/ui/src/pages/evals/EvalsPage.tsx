import { PlusIcon } from "@primer/octicons-react";
import { useQuery } from "@tanstack/react-query";
import { Link, useSearchParams } from "react-router";
import type { EvalSummary } from "@/api/types";
import { LinkButton } from "@/components/Button";
import { PageHeader } from "@/components/PageHeader";
import { SearchBox } from "@/components/SearchBox";
import { Empty, Loaded } from "@/components/States";
import table from "@/components/Table.module.css";
import { TimeAgo } from "@/components/TimeAgo";
import { formatCount, shortId } from "@/lib/format";
import { useTitle } from "@/lib/useTitle";
import { useUrlText } from "@/lib/useUrlText";
import { Pager } from "../history/Pager";
import { IntervalChart } from "./Charts";
import css from "./Evals.module.css";
import { evalsQuery, summaryQuery } from "./queries";
import { StateBadge } from "./StateBadge";
import { engineName, evalName, percent, reward } from "./words";

/** With `?compare=ID`, each row leads to its comparison with that one. */
export default function EvalsPage() {
  useTitle("Evaluations");
  const [query] = useSearchParams();
  const cursor = query.get("cursor") ?? undefined;
  const against = query.get("compare") ?? undefined;
  const search = useUrlText("search");
  const page = useQuery(evalsQuery({ cursor, search: search.saved || undefined }));
  const actions = (
    <div className="row">
      <SearchBox label="Search evaluations" value={search.typed} onChange={search.type} />
      {against ? (
        <LinkButton to={`/evals/${against}`}>Back</LinkButton>
      ) : (
        <LinkButton variant="primary" icon={PlusIcon} to="/evals/new">
          New evaluation
        </LinkButton>
      )}
    </div>
  );
  return (
    <>
      <PageHeader title={against ? "Compare with…" : "Evaluations"} actions={actions}>
        {against ? (
          <Choosing id={against} />
        ) : (
          "Each resolve rate is drawn on its 95% interval. Open one to compare it with another."
        )}
      </PageHeader>
      <Loaded query={page}>
        {({ evals, nextCursor }) => {
          const others = evals.filter(({ id }) => id !== against);
          return (
            <>
              <div className={table.sheet}>
                {others.length > 0 ? (
                  <EvalTable evals={others} against={against} />
                ) : (
                  <NoEvals
                    narrowed={Boolean(search.saved || cursor)}
                    comparing={Boolean(against)}
                  />
                )}
              </div>
              <Pager nextCursor={nextCursor} />
            </>
          );
        }}
      </Loaded>
    </>
  );
}

function Choosing({ id }: { id: string }) {
  const { data } = useQuery({ ...summaryQuery(id), refetchInterval: false });
  return (
    <>
      A is <strong>{data && evalName(data)}</strong> <code>{shortId(id)}</code>. Choose B.
    </>
  );
}

function NoEvals({ narrowed, comparing }: { narrowed: boolean; comparing: boolean }) {
  if (narrowed) return <Empty title="No evaluation matches" />;
  return (
    <Empty title={comparing ? "There is no other evaluation yet" : "No evaluations yet"}>
      <p>
        <Link to="/evals/new">Start one here</Link>, or with <code>fixrunner eval SUITE</code>.
      </p>
    </Empty>
  );
}

function EvalTable({ evals, against }: { evals: EvalSummary[]; against?: string }) {
  return (
    <table className={table.table}>
      <thead>
        <tr>
          <th>Evaluation</th>
          <th>Resolved</th>
          <th className={table.extra}>Engine</th>
          <th className={table.figure}>Judged</th>
          <th className={table.figure}>Created</th>
          <th className={table.figure}>State</th>
        </tr>
      </thead>
      <tbody>
        {evals.map((one) => (
          <tr key={one.id}>
            <td className={table.name}>
              <Link to={against ? `/evals/${against}/compare/${one.id}` : `/evals/${one.id}`}>
                <code>{shortId(one.id)}</code> <span>{evalName(one)}</span>
              </Link>
            </td>
            <td>
              <div className={css.rate}>
                {percent(one.resolveRate.value)}
                <IntervalChart estimate={one.resolveRate} />
              </div>
              {one.swebench && <p>{percent(one.swebench.resolveRate.value)} by SWE-bench's rule</p>}
              {one.harbor && <p>Mean reward {reward(one.harbor.meanReward)}</p>}
            </td>
            <td className={table.extra}>{engineName(one)}</td>
            <td className={table.figure}>
              {formatCount(one.progress.judged)} / {formatCount(one.progress.total)}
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
