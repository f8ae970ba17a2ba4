import { ChevronDownIcon, ChevronRightIcon } from "@primer/octicons-react";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link, useSearchParams } from "react-router";
import { runsQuery, type RunFilter } from "@/api/queries";
import type { RunSummary } from "@/api/types";
import { VerdictBadge } from "@/components/Badge";
import { Button } from "@/components/Button";
import { Loading, QueryError } from "@/components/States";
import css from "@/components/Table.module.css";
import { TimeAgo } from "@/components/TimeAgo";
import { counted, formatDuration, shortId } from "@/lib/format";
import { changeName, ENGINES, RUNNERS, sourceName } from "@/lib/vocabulary";
import { summaryQuery } from "../evals/queries";
import { StateBadge } from "../evals/StateBadge";
import { engineName, percent } from "../evals/words";

const COLUMNS = 7;

/** With `foldedBy`, a run of an evaluation stands for all of its runs that pass that filter. */
export function RunTable({ runs, foldedBy }: { runs: RunSummary[]; foldedBy?: RunFilter }) {
  return (
    <table className={css.table}>
      <thead>
        <tr>
          <th>Run</th>
          <th>Verdict</th>
          <th className={css.extra}>Engine</th>
          <th className={css.extra}>Runner</th>
          <th className={css.figure}>Attempts</th>
          <th className={css.figure}>Took</th>
          <th className={css.figure}>Created</th>
        </tr>
      </thead>
      <tbody>
        {runs.map((run) =>
          foldedBy && run.evaluation ? (
            <EvalRows key={run.evaluation.id} first={run} {...run.evaluation} filter={foldedBy} />
          ) : (
            <RunRow key={run.id} run={run} />
          ),
        )}
      </tbody>
    </table>
  );
}

function RunRow({ run, isInside }: { run: RunSummary; isInside?: boolean }) {
  return (
    <tr className={isInside ? css.inside : undefined}>
      <td className={css.name}>
        <Link to={`/runs/${run.id}`}>
          <code>{shortId(run.id)}</code>{" "}
          <span>
            {sourceName(run)}{" "}
            <span className={css.change}>{run.evaluation?.name ?? changeName(run)}</span>
          </span>
        </Link>
      </td>
      <td>
        <VerdictBadge run={run} />
      </td>
      <td className={css.extra}>{run.check ? "Check" : ENGINES[run.engine]}</td>
      <td className={css.extra}>{RUNNERS[run.runner]}</td>
      <td className={css.figure}>{run.attemptCount}</td>
      <td className={css.figure}>{run.finalStatus && formatDuration(run.durationMs)}</td>
      <td className={css.figure}>
        <TimeAgo time={run.createdAt} />
      </td>
    </tr>
  );
}

interface Folded {
  id: string;
  filter: RunFilter;
}

function EvalRows({
  first,
  id,
  name,
  filter,
}: Folded & { first: RunSummary; name: string | null }) {
  // What a search has found must not be hidden.
  const [chosen, setChosen] = useState<boolean>();
  const isOpen = chosen ?? Boolean(filter.search);
  const { data: summary } = useQuery(summaryQuery(id));
  const title = name ?? `Evaluation ${shortId(id)}`;
  return (
    <>
      <tr>
        <td className={css.name}>
          <div className={css.group}>
            <Button
              small
              variant="quiet"
              icon={isOpen ? ChevronDownIcon : ChevronRightIcon}
              aria-expanded={isOpen}
              aria-label={`Runs of ${title}`}
              onClick={() => setChosen(!isOpen)}
            />
            <Link to={`/evals/${id}`}>
              <span>
                {title}{" "}
                <span className={css.change}>
                  evaluation {shortId(id)}
                  {summary &&
                    ` · ${counted(summary.progress.total, "sample")} · ${percent(summary.resolveRate.value)} resolved`}
                </span>
              </span>
            </Link>
          </div>
        </td>
        <td>{summary && <StateBadge state={summary.state} />}</td>
        <td className={css.extra}>{summary && engineName(summary)}</td>
        <td className={css.extra}>{RUNNERS[first.runner]}</td>
        <td className={css.figure} />
        <td className={css.figure} />
        <td className={css.figure}>
          <TimeAgo time={summary?.createdAt ?? first.createdAt} />
        </td>
      </tr>
      {isOpen && <SampleRows id={id} filter={filter} />}
    </>
  );
}

function SampleRows({ id, filter }: Folded) {
  const page = useQuery(runsQuery({ ...filter, evalId: id }));
  const older = new URLSearchParams(useSearchParams()[0]);
  older.set("eval", id);
  older.set("cursor", page.data?.nextCursor ?? "");
  return (
    <>
      {page.data?.runs.map((run) => (
        <RunRow key={run.id} run={run} isInside />
      ))}
      {(!page.isSuccess || page.data.nextCursor) && (
        <tr className={css.inside}>
          <td colSpan={COLUMNS}>
            <QueryError query={page} />
            {page.isPending && <Loading />}
            {page.data?.nextCursor && (
              <Link to={{ search: older.toString() }} onClick={() => window.scrollTo(0, 0)}>
                Earlier runs of this evaluation
              </Link>
            )}
          </td>
        </tr>
      )}
    </>
  );
}
