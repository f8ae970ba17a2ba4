import { useQuery } from "@tanstack/react-query";
import { lazy, Suspense, useMemo, useState } from "react";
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
import { asCandidate } from "./asCandidate";
import { Changes } from "./Changes";
import { Details } from "./Details";
import { Findings } from "./Findings";
import { GivenPatch } from "./GivenPatch";
import { Report } from "./Report";
import { RunHeader } from "./RunHeader";
import css from "./RunPage.module.css";
import { Tests } from "./Tests";
import { Timeline } from "./Timeline";
import { hasTranscript, useRunFeed } from "./useRunFeed";
import { VerdictBanner } from "./VerdictBanner";

// Only a model's or an agent's run has these.
const Candidates = lazy(async () => ({ default: (await import("./Candidates")).Candidates }));
const Transcript = lazy(async () => ({ default: (await import("./Transcript")).Transcript }));

export default function RunPage() {
  const { id = "" } = useParams();
  const query = useQuery(runQuery(id));
  if (hasStatus(query.error, 404)) return <NotFound what="run" />;
  return <Loaded query={query}>{(run) => <RunView run={run} reachable={!query.error} />}</Loaded>;
}

function RunView({ run: whole, reachable }: { run: Run; reachable: boolean }) {
  useTitle(`${standingOf(whole).label}: ${sourceName(whole)}`);
  const { output, transcript: all, activity, connected } = useRunFeed(whole);
  const [picked, setPicked] = useState<number>();
  const chosen = whole.candidates.find((one) => one.chosen);
  const shown =
    whole.candidates.find(({ number }) => number === picked) ?? chosen ?? whole.candidates.at(0);
  const run = useMemo(() => (shown ? asCandidate(whole, shown) : whole), [whole, shown]);
  const transcript = useMemo(
    () => all.filter((entry) => entry.isRestart ?? entry.candidate === (shown?.number ?? null)),
    [all, shown],
  );
  const files = useMemo(() => parseFiles(run.diff ?? ""), [run.diff]);
  // Where a check did not get to the end, its logs matter more.
  const diffLeads = (run.check ?? run.issue) && run.evidence && run.verdict !== "build_failed";
  const changes = <Changes run={run} files={files} />;
  const givenPatch = run.engine === "patch" && run.finalStatus && !run.diff && (
    <GivenPatch run={run} />
  );
  return (
    <>
      <RunHeader run={whole} />
      {reachable && !connected && (
        <Notice tone="busy">The connection was lost. Reconnecting…</Notice>
      )}
      <VerdictBanner run={whole} activity={activity} />
      {run.warnings.map((warning) => (
        <Notice key={warning} tone="warn">
          {warning}
        </Notice>
      ))}
      <Suspense>{shown && <Candidates run={whole} shown={shown} onShow={setPicked} />}</Suspense>
      <div className={css.columns}>
        <div className="stack" data-doubted={run.verdict === "tampered" || undefined}>
          {run.verdict === "patch_rejected" && givenPatch}
          {run.issue && <Report text={run.issue} />}
          <Findings run={run} files={files} />
          {diffLeads && changes}
          <Timeline run={run} output={output} />
          <Tests run={run} />
          {!diffLeads && changes}
          {run.verdict !== "patch_rejected" && givenPatch}
          {hasTranscript(run) && transcript.length > 0 && (
            <Suspense>
              <Transcript run={run} entries={transcript} />
            </Suspense>
          )}
        </div>
        <Details run={whole} />
      </div>
    </>
  );
}
