import { join } from "shlex";
import type { Command } from "@/api/types";
import { Fact, Facts } from "@/components/Facts";
import { Log } from "@/components/Log";
import { formatDuration } from "@/lib/format";
import type { Step } from "./steps";
import css from "./Timeline.module.css";
import type { Output } from "./useRunFeed";

/** What an opened row of the timeline shows. */
export function StepBody({ step, liveOutput }: { step: Step; liveOutput?: Output }) {
  const { argv, command, patch } = step;
  const { stdout = "", stderr = "" } = command ?? liveOutput ?? {};
  const remark = remarkOn(step, stdout !== "" || stderr !== "");
  return (
    <div className={css.body}>
      {(argv ?? patch) && (
        <Facts>
          <Fact name="Summary">{patch?.summary}</Fact>
          <Fact name="Files" code>
            {patch?.changedFiles.join(", ")}
          </Fact>
          <Fact name={step.title.startsWith("Without hunk") ? "Undone" : "With"} code>
            {step.subject}
          </Fact>
          <Fact name="Command" code>
            {argv && join(argv)}
          </Fact>
          <Fact name="Folder" code>
            {command?.cwd}
          </Fact>
          <Fact name="Result">{command && describeEnd(command)}</Fact>
          <Fact name="Refused hosts" code>
            {command?.refusedHosts.join(", ")}
          </Fact>
          <Fact name="Sandbox" code>
            {command?.sandboxId}
          </Fact>
        </Facts>
      )}
      {remark && <p className="small muted">{remark}</p>}
      {stdout && <Log name="stdout" text={stdout} />}
      {stderr && <Log name="stderr" text={stderr} />}
    </div>
  );
}

function describeEnd({ outcome, exitCode, signal, detail, durationMs }: Command): string {
  const how =
    outcome === "exited" ? `Exit code ${exitCode ?? ""}` : `Stopped (${outcome.replace("_", " ")})`;
  return [how, signal, detail, formatDuration(durationMs)].filter(Boolean).join(" · ");
}

function remarkOn(step: Step, hasOutput: boolean): string | undefined {
  const { argv, patch, cached, state, remark, attempt } = step;
  if (patch) return undefined;
  if (!argv) return remark ?? (hasOutput ? undefined : "The transcript below has the details.");
  if (cached && attempt?.phase === "initial_test")
    return "The same code was tested before. This is the log of that run.";
  if (cached) return "A snapshot was reused. This is the log of the run that made it.";
  if (remark || hasOutput) return remark;
  return state === "running" ? "No output yet." : "No output.";
}
