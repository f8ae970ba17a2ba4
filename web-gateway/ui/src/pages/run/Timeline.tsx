import clsx from "clsx";
import { join } from "shlex";
import type { Attempt, Command, Run } from "@/api/types";
import { Badge } from "@/components/Badge";
import { Disclosure } from "@/components/Disclosure";
import { Panel } from "@/components/Panel";
import { Empty } from "@/components/States";
import { ToneIcon } from "@/components/ToneIcon";
import { formatCount, formatDuration } from "@/lib/format";
import { useNow } from "@/lib/useNow";
import { StepBody } from "./StepBody";
import { STEP_TONES, stepsOf, type Step } from "./steps";
import css from "./Timeline.module.css";
import type { Feed } from "./useRunFeed";

export function Timeline({ run, output }: { run: Run; output: Feed["output"] }) {
  const now = useNow(run.finalStatus ? false : 200);
  const steps = stepsOf(run);
  const origin = Math.min(...steps.map((step) => step.start));
  const total = Math.max(1, ...steps.map((step) => (step.end ?? now) - origin));
  // While it runs, the newest log is open. If it ends badly, the log that says why is.
  const telling = run.finalStatus === "passed" ? undefined : steps.findLast((step) => step.attempt);
  const isTelling = (step: Step) => step === telling && step.state !== "passed";

  return (
    <Panel title="Timeline">
      {steps.length === 0 && (
        <Empty title={run.finalStatus ? "No command ran" : "No command has run yet"} />
      )}
      <ol className={css.steps}>
        {steps.map((step) => {
          const elapsed = Math.max(0, (step.end ?? now) - step.start);
          const summary = (
            <>
              <StepName step={step} />
              <span className={css.track} data-tone={STEP_TONES[step.state]}>
                <span
                  style={{
                    left: percent((step.start - origin) / total),
                    width: percent(elapsed / total),
                  }}
                />
              </span>
              <span className={css.duration}>
                {step.cached ? "–" : formatDuration(step.command?.durationMs ?? elapsed)}
              </span>
            </>
          );
          return (
            <li key={step.key} className={clsx(step.nested && css.nested)}>
              <Disclosure summary={summary} suggestOpen={isTelling(step)}>
                <StepBody
                  step={step}
                  liveOutput={step.attempt && output[step.attempt.attemptNumber]}
                />
              </Disclosure>
            </li>
          );
        })}
      </ol>
    </Panel>
  );
}

const percent = (fraction: number) => `${fraction * 100}%`;

function StepName({ step }: { step: Step }) {
  const { title, state, subject, argv, patch, tests, command, cached, nested } = step;
  return (
    <span className={css.name}>
      <span className={css.what}>
        <ToneIcon tone={STEP_TONES[state]} label={state} size={nested ? 12 : 16} />
        <span className={css.title}>{title}</span>
        {subject && <span className="ellipsis mono">{subject}</span>}
        {argv && !subject && <code className="ellipsis muted">{join(argv)}</code>}
        {patch && <span className="ellipsis muted">{patch.summary}</span>}
      </span>
      <span className={css.marks}>
        {tests && <TestCounts {...tests} />}
        {cached && <Badge>cached</Badge>}
        {command?.truncated && <Badge tone="warn">truncated</Badge>}
        {command && !command.success && !(tests?.failed && step.remark) && (
          <Badge tone={state === "done" ? "plain" : "bad"}>{shortExit(command)}</Badge>
        )}
      </span>
    </span>
  );
}

function TestCounts({ passed, failed }: NonNullable<Attempt["tests"]>) {
  return (
    <span className="small muted">
      {failed > 0 && `${formatCount(failed)} failed, `}
      {formatCount(passed)} passed
    </span>
  );
}

function shortExit({ outcome, exitCode, signal }: Command): string {
  if (outcome === "exited") return `exit ${exitCode ?? ""}`;
  return outcome === "signalled" && signal ? signal : outcome.replace("_", " ");
}
