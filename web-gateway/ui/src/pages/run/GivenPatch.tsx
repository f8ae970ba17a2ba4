import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { requestQuery } from "@/api/queries";
import type { Run } from "@/api/types";
import { Code } from "@/components/Code";
import { CopyButton } from "@/components/CopyButton";
import { Panel } from "@/components/Panel";
import { QueryError } from "@/components/States";
import { linesOfPatch } from "@/lib/diff";

/** The patch of a run that did not get to judge it, as it was given. */
export function GivenPatch({ run }: { run: Run }) {
  const query = useQuery(requestQuery(run.id));
  const patch = query.data?.patch;
  const lines = useMemo(() => linesOfPatch(patch ?? ""), [patch]);
  if (!patch) return <QueryError query={query} />;
  return (
    <Panel
      title={run.verdict === "patch_rejected" ? "Rejected patch" : "Given patch"}
      note={run.patchName}
      actions={<CopyButton what="the patch" text={() => patch} />}
    >
      <Code numbered label="Its text" lines={lines} />
    </Panel>
  );
}
