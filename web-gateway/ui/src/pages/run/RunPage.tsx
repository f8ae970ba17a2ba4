import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { useParams } from "react-router";
import { hasStatus } from "@/api/client";
import { runQuery } from "@/api/queries";
import type { Run } from "@/api/types";
import { Notice } from "@/components/Notice";
import { Loaded } from "@/components/States";
import { parseFiles } from "@/lib/diff";
import { useTitle } from "@/lib/useTitle";
import { sourceName, standingOf } from "@/lib/vocabulary";
import { NotFound } from "@/shell/NotFound";
import { Changes } from "./Changes";
import { Details } from "./Details";
import { Findings } from "./Findings";
import { RunHeader } from "./RunHeader";
import css from "./RunPage.module.css";
import { Tests } from "./Tests";
import { Timeline } from "./Timeline";
import { Transcript } from "./Transcript";
import { hasTranscript, useRunFeed } from "./useRunFeed";
import { VerdictBanner } from "./VerdictBanner";

export default function RunPage() {
  const { id = "" } = useParams();
  const query = useQuery(runQuery(id));
  if (hasStatus(query.error, 404)) return <NotFound what="run" />;
  return <Loaded query={query}>{(run) => <RunView run={run} reachable={!query.error} />}</Loaded>;
}

function RunView({ run, reachable }: { run: Run; reachable: boolean }) {
  useTitle(`${standingOf(run).label}: ${sourceName(run)}`);
  const { output, transcript, activity, connected } = useRunFeed(run);
  const files = useMemo(() => parseFiles(run.diff ?? ""), [run.diff]);
  // Where a check did not get to the end, its logs matter more.
  const diffLeads = run.check && run.evidence && run.verdict !== "build_failed";
  const changes = <Changes run={run} files={files} />;
  return (
    <>
      <RunHeader run={run} />
      {reachable && !connected && (
        <Notice tone="busy">The connection was lost. Reconnecting…</Notice>
      )}
      <VerdictBanner run={run} activity={activity} />
      {run.warnings.map((warning) => (
        <Notice key={warning} tone="warn">
          {warning}
        </Notice>
      ))}
      <div className={css.columns}>
        <div className="stack">
          <Findings run={run} files={files} />
          {diffLeads && changes}
          <Timeline run={run} output={output} />
          <Tests run={run} />
          {!diffLeads && changes}
          {hasTranscript(run) && transcript.length > 0 && (
            <Transcript run={run} entries={transcript} />
          )}
        </div>
        <Details run={run} />
      </div>
    </>
  );
}
