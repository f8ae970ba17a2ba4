import { memo, useMemo } from "react";
import type { Run, Usage } from "@/api/types";
import { Disclosure } from "@/components/Disclosure";
import { DownloadButton } from "@/components/DownloadButton";
import { Log } from "@/components/Log";
import { Panel } from "@/components/Panel";
import { formatCost, formatCount, formatDuration, shortId } from "@/lib/format";
import { showsChosen } from "./asCandidate";
import { ToolUseRow } from "./ToolUseRow";
import css from "./Transcript.module.css";
import { turnsOf, type Entry, type Turn } from "./turns";

export const Transcript = memo(function Transcript({
  run,
  entries,
}: {
  run: Run;
  entries: Entry[];
}) {
  const turns = useMemo(() => turnsOf(entries), [entries]);
  const download = showsChosen(run) && (
    <DownloadButton
      url={`/api/runs/${run.id}/trajectory`}
      filename={`${shortId(run.id)}.atif.json`}
    >
      Trajectory
    </DownloadButton>
  );
  return (
    <Panel
      title="Transcript"
      note={run.engine === "model" && describeUsage(run.usage)}
      actions={download}
    >
      <ol className={css.turns}>
        {turns.map((turn, index) => (
          <li key={index}>
            <TurnView turn={turn} live={!run.finalStatus} />
          </li>
        ))}
      </ol>
    </Panel>
  );
});

function describeUsage(usage: Usage & { cachedTokens?: number }): string {
  const cached = usage.cachedTokens ? ` (${formatCount(usage.cachedTokens)} cached)` : "";
  const cost = usage.costUsd === null ? "" : ` · ${formatCost(usage.costUsd)}`;
  return `${formatCount(usage.inputTokens)} tokens in${cached}, ${formatCount(usage.outputTokens)} out${cost}`;
}

function TurnView({ turn, live }: { turn: Turn; live: boolean }) {
  switch (turn.kind) {
    case "system":
      return <Folded title="System prompt" text={turn.text} />;
    case "user":
      return <Folded title={turn.isTask ? "Task" : "Feedback"} text={turn.text} />;
    case "tool_result":
      return <Folded title="Tool result" text={turn.text} />;
    case "notice":
      return (
        <p className={css.notice} data-tone={turn.isRestart && "warn"}>
          {turn.text}
        </p>
      );
    case "agent_output":
      return (
        <div className={css.reply}>
          <Log name="Agent output" text={turn.text} />
        </div>
      );
    case "model":
      return <Reply turn={turn} live={live} />;
  }
}

function Reply({ turn, live }: { turn: Turn; live: boolean }) {
  return (
    <div className={css.reply}>
      <p className={css.byline}>
        <strong>Model</strong>
        <span className="small muted">
          {turn.usage && `${describeUsage(turn.usage)} · `}
          {formatDuration(turn.durationMs)}
        </span>
      </p>
      {turn.reasoning && (
        <div className={css.box}>
          <Folded title="Reasoning" text={turn.reasoning} />
        </div>
      )}
      {turn.text && <p className={css.words}>{turn.text}</p>}
      {turn.uses.map((use, index) => (
        <ToolUseRow key={index} use={use} live={live} />
      ))}
    </div>
  );
}

/** Long text, shut until it is wanted. */
function Folded({ title, text }: { title: string; text: string }) {
  const summary = (
    <>
      <strong className={css.label}>{title}</strong>
      <span className="ellipsis muted">{text.slice(0, 200)}</span>
    </>
  );
  return (
    <Disclosure summary={summary}>
      <pre className={css.folded}>{text}</pre>
    </Disclosure>
  );
}
