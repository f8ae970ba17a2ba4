import { GitCompareIcon, PlayIcon, StopIcon } from "@primer/octicons-react";
import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { api, bodyOf } from "@/api/client";
import type { EvalSummary } from "@/api/types";
import { Button, LinkButton } from "@/components/Button";
import { CopyButton } from "@/components/CopyButton";
import { ErrorNotice, Notice } from "@/components/Notice";
import { PageHeader } from "@/components/PageHeader";
import { TimeAgo } from "@/components/TimeAgo";
import { asSentence, counted, shortId } from "@/lib/format";
import css from "./Evals.module.css";
import { gridQuery, mayResumeQuery } from "./queries";
import { StateBadge } from "./StateBadge";
import { engineName, evalName } from "./words";

interface Steering {
  verb: "cancel" | "resume";
  /** The `updatedAt` of the state in which it was asked. A failure shows only in that state. */
  from: string;
}

export function EvalHeader({ summary }: { summary: EvalSummary }) {
  const { id, state, progress, updatedAt } = summary;
  const queryClient = useQueryClient();
  const steer = useMutation({
    mutationFn: ({ verb }: Steering) =>
      bodyOf(api.POST(`/api/evals/{id}/${verb}`, { params: { path: { id } } })),
    onSettled: () => queryClient.invalidateQueries(gridQuery(id)),
  });
  const isRunning = state === "running";
  const hasMoreToDo = !isRunning && (state !== "finished" || progress.judged < progress.total);
  const resuming = useQuery({ ...mayResumeQuery(summary), enabled: hasMoreToDo });
  const refusal = hasMoreToDo ? resuming.data?.reason : undefined;
  const press = (verb: Steering["verb"]) => ({
    busy: steer.isPending && steer.variables.verb === verb,
    onClick: () => steer.mutate({ verb, from: updatedAt }),
  });

  const actions = (
    <div className="row">
      <LinkButton icon={GitCompareIcon} to={`/evals?compare=${id}`}>
        Compare with…
      </LinkButton>
      {(isRunning || hasMoreToDo) && (
        <div className="row">
          <Button variant="danger" icon={StopIcon} disabled={!isRunning} {...press("cancel")}>
            Cancel
          </Button>
          <Button icon={PlayIcon} disabled={isRunning || Boolean(refusal)} {...press("resume")}>
            Resume
          </Button>
        </div>
      )}
    </div>
  );
  return (
    <>
      <PageHeader title={evalName(summary)} actions={actions}>
        <StateBadge state={state} /> <code title={id}>{shortId(id)}</code> · {engineName(summary)} ·{" "}
        {counted(summary.tasks, "task")} × {counted(summary.samples, "sample")} ·{" "}
        <TimeAgo time={summary.createdAt} />
      </PageHeader>
      {refusal && <ResumeCommand id={id} reason={refusal} />}
      {!refusal && steer.variables?.from === updatedAt && <ErrorNotice error={steer.error} />}
    </>
  );
}

function ResumeCommand({ id, reason }: { id: string; reason: string }) {
  const command = `fixrunner eval --resume ${shortId(id)}`;
  return (
    <Notice tone="plain" action={<CopyButton what="the command" text={() => command} />}>
      To resume it, run <code className={css.command}>{command}</code> on the server’s machine.{" "}
      <span className="muted">{asSentence(reason)}</span>
    </Notice>
  );
}
