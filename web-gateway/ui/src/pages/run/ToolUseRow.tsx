import { useMemo } from "react";
import type { ToolCall } from "@/api/types";
import { Badge } from "@/components/Badge";
import { Code } from "@/components/Code";
import { Disclosure } from "@/components/Disclosure";
import { Log } from "@/components/Log";
import { Spinner } from "@/components/ToneIcon";
import { linesOfText, type CodeLine } from "@/lib/diff";
import { formatDuration } from "@/lib/format";
import css from "./Transcript.module.css";
import { argumentsOf, type ToolUse } from "./turns";

/** A call of one of the model's tools. Edits start open, since they are the point. */
export function ToolUseRow({ use: { call, result }, live }: { use: ToolUse; live: boolean }) {
  const { command, path } = argumentsOf(call);
  const summary = (
    <>
      <strong className={css.label}>{call.name}</strong>
      <code className="ellipsis">{(command ?? path ?? call.arguments).slice(0, 200)}</code>
      <span className={css.ending}>
        {result?.isError && <Badge tone="bad">error</Badge>}
        {result ? formatDuration(result.durationMs) : live && <Spinner size={12} />}
      </span>
    </>
  );
  return (
    <div className={css.box}>
      <Disclosure summary={summary} suggestOpen={call.name === "edit"}>
        <Input call={call} />
        {result?.text && (call.name !== "edit" || result.isError) && (
          <div className={css.result}>
            <Log name="Result" text={result.text} fromStart={call.name !== "bash"} />
          </div>
        )}
      </Disclosure>
    </div>
  );
}

function inputLines(call: ToolCall): CodeLine[] {
  const { command, path, old, new: replacement, content } = argumentsOf(call);
  if (call.name === "bash" && command) return linesOfText(command, "", "kept");
  if (call.name === "read" && path) return [];
  if (call.name === "write" && path && content) return linesOfText(content, path, "added");
  if (call.name === "edit" && path && old && replacement !== undefined) {
    return [...linesOfText(old, path, "removed"), ...linesOfText(replacement, path, "added")];
  }
  return linesOfText(call.arguments, "json", "kept");
}

function Input({ call }: { call: ToolCall }) {
  const lines = useMemo(() => inputLines(call), [call]);
  return lines.length > 0 && <Code label={`Input of ${call.name}`} lines={lines} />;
}
