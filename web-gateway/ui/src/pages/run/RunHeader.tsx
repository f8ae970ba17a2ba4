import { PencilIcon, StopIcon, SyncIcon } from "@primer/octicons-react";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";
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
  const { id, evaluation } = run;
  const isOver = run.finalStatus !== null;
  const queryClient = useQueryClient();
  const params = { path: { id } };
  const repeat = useStartRun(() => bodyOf(api.POST("/api/runs/{id}/repeat", { params })));
  const cancel = useMutation({
    mutationFn: () => bodyOf(api.POST("/api/runs/{id}/cancel", { params })),
    onSuccess: () => queryClient.invalidateQueries(runQuery(id)),
  });

  // Cancel stays once the run has ended, so that nothing moves into its place.
  const [sawItRun] = useState(!isOver);
  const actions = (
    <div className="row">
      {evaluation ? (
        <LinkButton to={`/evals/${evaluation.id}?task=${encodeURIComponent(evaluation.taskId)}`}>
          Open its evaluation
        </LinkButton>
      ) : (
        <>
          <LinkButton icon={PencilIcon} to={`/runs/${id}/edit`}>
            Edit and run again
          </LinkButton>
          <Button icon={SyncIcon} disabled={!isOver} busy={repeat.isPending} onClick={repeat.start}>
            Run again
          </Button>
        </>
      )}
      {sawItRun && (
        <Button
          variant="danger"
          icon={StopIcon}
          disabled={isOver}
          busy={cancel.isPending}
          onClick={() => cancel.mutate()}
        >
          Cancel
        </Button>
      )}
    </div>
  );
  const took = Date.parse(run.updatedAt) - Date.parse(run.createdAt);
  return (
    <>
      <PageHeader title={sourceName(run)} actions={actions}>
        {run.check ? "Check" : "Run"} <code title={id}>{shortId(id)}</code> ·{" "}
        <TimeAgo time={run.createdAt} />
        {isOver && ` · took ${formatDuration(took)}`}
      </PageHeader>
      <ErrorNotice error={isOver ? repeat.error : cancel.error} />
    </>
  );
}
