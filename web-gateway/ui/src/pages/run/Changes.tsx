import { memo, useMemo } from "react";
import type { Run } from "@/api/types";
import { CopyButton } from "@/components/CopyButton";
import { DiffView } from "@/components/DiffView";
import { DownloadButton } from "@/components/DownloadButton";
import { Panel } from "@/components/Panel";
import { parseFiles } from "@/lib/diff";
import { counted, shortId } from "@/lib/format";

export const Changes = memo(function Changes({ run, diff }: { run: Run; diff: string }) {
  const files = useMemo(() => parseFiles(diff), [diff]);
  const caveat = run.verdict === "fixed" ? "" : " · not proven to be a fix";
  const actions = (
    <>
      <CopyButton what="the diff" text={() => diff} />
      <DownloadButton url={`/api/runs/${run.id}/diff`} filename={`${shortId(run.id)}.diff`}>
        Download
      </DownloadButton>
    </>
  );
  return (
    <Panel title="Diff" note={counted(files.length, "file") + caveat} actions={actions}>
      <DiffView files={files} />
    </Panel>
  );
});
