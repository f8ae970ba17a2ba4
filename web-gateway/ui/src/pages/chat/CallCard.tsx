import { Fragment, memo } from "react";
import type { ProgramResult } from "@/api/types";
import { Badge } from "@/components/Badge";
import { CopyButton } from "@/components/CopyButton";
import { Spans } from "@/components/Spans";
import { ToneIcon } from "@/components/ToneIcon";
import { parseLog } from "@/lib/ansi";
import { formatDuration } from "@/lib/format";
import type { Standing } from "@/lib/vocabulary";
import css from "./CallCard.module.css";
import type { Call } from "./exchange";
import { Source } from "./Source";

const LANGUAGES = {
  python: { name: "Python", grammar: "python" },
  javascript: { name: "JavaScript", grammar: "ts" },
};

const formatRunTime = (ms: number) => (ms < 10 ? `${ms.toFixed(1)} ms` : formatDuration(ms));

/** A traceback ends with its error, which the card shows by itself. */
function withoutError({ stderr, error }: ProgramResult) {
  const text = stderr.trimEnd();
  return error && text.endsWith(`\n${error}`) ? text.slice(0, -error.length - 1) : stderr;
}

function standingOf({ result }: Call, hasEnded: boolean): Standing {
  if (result?.error === null) return { tone: "good", label: "Succeeded" };
  if (result) return { tone: "bad", label: "Failed" };
  return hasEnded ? { tone: "plain", label: "Stopped" } : { tone: "busy", label: "Running" };
}

/** One program of the model's, and what it printed. */
export const CallCard = memo(function CallCard({
  call,
  hasEnded,
}: {
  call: Call;
  hasEnded: boolean;
}) {
  const { name, grammar } = LANGUAGES[call.language];
  const { tone, label } = standingOf(call, hasEnded);
  const { result } = call;
  const isSilent = !result?.stderr && !result?.error;
  return (
    <div className={css.card} role="group" aria-label={`${name} program`}>
      <div className={css.header}>
        <ToneIcon tone={tone} label={label} />
        <strong>{name}</strong>
        {Object.entries(call.packages ?? {}).map(([packageName, version]) => (
          <Badge key={packageName}>{`${packageName}@${version}`}</Badge>
        ))}
        <span className={css.times}>
          <span>generated in {formatDuration(call.genMs)}</span>
          {result && (
            <span>
              ran in <strong>{formatRunTime(result.execMs)}</strong>
            </span>
          )}
        </span>
        <CopyButton what="the code" text={() => call.code} />
      </div>
      <Source className={css.numbered} code={call.code} language={grammar} />
      {result && (
        <div className={css.result}>
          <Output name="Output" text={result.stdout || (isSilent ? "(no output)" : "")} />
          <Output name="Error output" text={withoutError(result)} />
          {result.error !== null && (
            <pre className={css.error} data-tone="bad">
              <Coloured text={result.error} />
            </pre>
          )}
        </div>
      )}
      {call.allowedHosts && <p className={css.hosts}>Could reach {call.allowedHosts.join(", ")}</p>}
    </div>
  );
});

function Output({ name, text }: { name: string; text: string }) {
  return (
    text && (
      <div className={css.output}>
        <span className="small muted">{name}</span>
        <pre tabIndex={0}>
          <Coloured text={text} />
        </pre>
      </div>
    )
  );
}

/** Plain output stays one node, however many lines it has. */
function Coloured({ text }: { text: string }) {
  if (!text.includes("\x1b") && !text.includes("\r")) return text;
  return parseLog(text).map(({ number, spans }) => (
    <Fragment key={number}>
      <Spans spans={spans} />
      {"\n"}
    </Fragment>
  ));
}
