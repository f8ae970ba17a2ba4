import { PlayIcon, StopIcon } from "@primer/octicons-react";
import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useNavigate } from "react-router";
import { api, bodyOf } from "@/api/client";
import type { EvalSummary } from "@/api/types";
import { Button } from "@/components/Button";
import { ErrorNotice } from "@/components/Notice";
import { PageHeader } from "@/components/PageHeader";
import { TimeAgo } from "@/components/TimeAgo";
import { counted, shortId } from "@/lib/format";
import css from "./Evals.module.css";
import { evalQuery, evalsQuery } from "./queries";
import { StateBadge } from "./StateBadge";
import { engineName, evalName } from "./words";

export function EvalHeader({ summary }: { summary: EvalSummary }) {
  const { id, state, verdicts } = summary;
  const queryClient = useQueryClient();
  const steer = useMutation({
    mutationFn: (verb: "cancel" | "resume") =>
      bodyOf(api.POST(`/api/evals/{id}/${verb}`, { params: { path: { id } } })),
    onSuccess: () => queryClient.invalidateQueries(evalQuery(id)),
  });
  const isWhole = state === "finished" && !verdicts.infra_error && !verdicts.cancelled;

  const actions = (
    <div className="row">
      <CompareWith id={id} />
      {state === "running" && (
        <Button
          variant="danger"
          icon={StopIcon}
          busy={steer.isPending}
          onClick={() => steer.mutate("cancel")}
        >
          Cancel
        </Button>
      )}
      {state !== "running" && !isWhole && (
        <Button icon={PlayIcon} busy={steer.isPending} onClick={() => steer.mutate("resume")}>
          Resume
        </Button>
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
      <ErrorNotice error={steer.error} />
    </>
  );
}

function CompareWith({ id }: { id: string }) {
  const navigate = useNavigate();
  const { data } = useQuery({ ...evalsQuery(), refetchInterval: false });
  const others = data?.evals.filter((other) => other.id !== id) ?? [];
  if (others.length === 0) return null;
  return (
    <select
      className={css.against}
      aria-label="Compare with"
      value=""
      onChange={(event) => void navigate(`/evals/${id}/compare/${event.target.value}`)}
    >
      <option value="">Compare with…</option>
      {others.map((other) => (
        <option key={other.id} value={other.id}>
          {shortId(other.id)} {evalName(other)}
        </option>
      ))}
    </select>
  );
}
