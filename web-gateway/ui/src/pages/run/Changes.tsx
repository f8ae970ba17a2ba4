import { memo, useMemo } from "react";
import { useLocation } from "react-router";
import type { Run } from "@/api/types";
import { CopyButton } from "@/components/CopyButton";
import { DiffView } from "@/components/DiffView";
import { DownloadButton } from "@/components/DownloadButton";
import { Panel } from "@/components/Panel";
import type { FileDiff } from "@/lib/diff";
import { counted, shortId } from "@/lib/format";
import { marksByPath, placeOf } from "@/lib/marks";
import { showsChosen } from "./asCandidate";

export const Changes = memo(function Changes({ run, files }: { run: Run; files: FileDiff[] }) {
  const { diff, evidence } = run;
  const marks = useMemo(() => marksByPath(evidence), [evidence]);
  // Following the same link again gives a new location, and so a new target.
  const location = useLocation();
  const target = useMemo(() => placeOf(location.hash), [location]);
  if (!diff) return null;

  const caveat = run.check || run.verdict === "fixed" ? "" : " · not proven to be a fix";
  const actions = (
    <>
      <CopyButton what="the diff" text={() => diff} />
      {showsChosen(run) && (
        <DownloadButton url={`/api/runs/${run.id}/diff`} filename={`${shortId(run.id)}.diff`}>
          Download
        </DownloadButton>
      )}
    </>
  );
  return (
    <Panel title="Diff" note={counted(files.length, "file") + caveat} actions={actions}>
      <DiffView files={files} marks={marks} target={target} />
    </Panel>
  );
});
