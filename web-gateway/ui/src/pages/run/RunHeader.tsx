import { StopIcon, SyncIcon } from "@primer/octicons-react";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { api, bodyOf } from "@/api/client";
import { runQuery } from "@/api/queries";
import type { Run } from "@/api/types";
import { useStartRun } from "@/api/useStartRun";
import { Button, LinkButton } from "@/components/Button";
import { ErrorNotice } from "@/components/Notice";
import { PageHeader } from "@/components/PageHeader";
import { TimeAgo } from "@/components/TimeAgo";
import { formatDuration, shortId } from "@/lib/format";
import { sourceName } from "@/lib/vocabulary";

export function RunHeader({ run }: { run: Run }) {
  const queryClient = useQueryClient();
  const params = { path: { id: run.id } };
  const repeat = useStartRun(() => bodyOf(api.POST("/api/runs/{id}/repeat", { params })));
  const cancel = useMutation({
    mutationFn: () => bodyOf(api.POST("/api/runs/{id}/cancel", { params })),
    onSuccess: () => queryClient.invalidateQueries(runQuery(run.id)),
  });

  const again = run.evaluation ? (
    <LinkButton to={`/evals/${run.evaluation.id}`}>Open its evaluation</LinkButton>
  ) : (
    <Button icon={SyncIcon} busy={repeat.isPending} onClick={repeat.start}>
      Run again
    </Button>
  );
  const action = run.finalStatus ? (
    again
  ) : (
    <Button
      variant="danger"
      icon={StopIcon}
      busy={cancel.isPending}
      onClick={() => cancel.mutate()}
    >
      Cancel
    </Button>
  );
  const took = Date.parse(run.updatedAt) - Date.parse(run.createdAt);
  return (
    <>
      <PageHeader title={sourceName(run)} actions={action}>
        {run.check ? "Check" : "Run"} <code title={run.id}>{shortId(run.id)}</code> ·{" "}
        <TimeAgo time={run.createdAt} />
        {run.finalStatus && ` · took ${formatDuration(took)}`}
      </PageHeader>
      <ErrorNotice error={run.finalStatus ? repeat.error : cancel.error} />
    </>
  );
}
