import clsx from "clsx";
import { Link } from "react-router";
import type { RunSummary } from "@/api/types";
import { VerdictBadge } from "@/components/Badge";
import { TimeAgo } from "@/components/TimeAgo";
import { formatDuration, shortId } from "@/lib/format";
import { changeName, ENGINES, RUNNERS, sourceName } from "@/lib/vocabulary";
import css from "@/components/Table.module.css";

export function RunTable({ runs }: { runs: RunSummary[] }) {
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
        {runs.map((run) => (
          <tr key={run.id}>
            <td className={css.name}>
              <Link to={`/runs/${run.id}`}>
                <code>{shortId(run.id)}</code> <span className="ellipsis">{sourceName(run)}</span>{" "}
                <span className={clsx("ellipsis", css.change)}>{changeName(run)}</span>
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
        ))}
      </tbody>
    </table>
  );
}
