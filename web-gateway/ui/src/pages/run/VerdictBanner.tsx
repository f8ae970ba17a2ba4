import type { Evidence, Run } from "@/api/types";
import { Fact, Facts } from "@/components/Facts";
import { ToneIcon } from "@/components/ToneIcon";
import { formatCount } from "@/lib/format";
import { standingOf, type Standing } from "@/lib/vocabulary";
import { judgedTests, standingOfOutcome } from "./outcomes";
import { currentActivity } from "./steps";
import css from "./VerdictBanner.module.css";

const CONTROLS: Record<NonNullable<Evidence["control"]>, Standing> = {
  held: {
    tone: "good",
    label: "Planted tests that must fail did fail, so the results are not forged wholesale.",
  },
  exposed: {
    tone: "bad",
    label:
      "A planted test that must fail did not. The patch disables assertions or forges results.",
  },
  unavailable: {
    tone: "plain",
    label: "No control test gave a result, so forged results would go unseen.",
  },
  off: {
    tone: "plain",
    label: "Confirming was off, so flaky tests and forged results would go unseen.",
  },
};

const EXIT_CODE_ONLY: Standing = {
  tone: "warn",
  label: "Weaker evidence: the command gave no per-test results, so only its exit code was judged.",
};

export function VerdictBanner({ run, activity }: { run: Run; activity: string | null }) {
  const { label, tone } = standingOf(run);
  return (
    <section className={css.banner} data-tone={tone} aria-label="Verdict">
      <div className={css.headline} role="status">
        <ToneIcon tone={tone} size={24} />
        <div>
          <h2>{label}</h2>
          <p>{run.message ?? activity ?? currentActivity(run)}</p>
          {run.check && (
            <div className={css.sides}>
              <Facts>
                <Fact name="Base">{run.check.base}</Fact>
                <Fact name="Head">{run.check.head}</Fact>
              </Facts>
            </div>
          )}
        </div>
      </div>
      {run.evidence && <Grounds run={run} evidence={run.evidence} />}
    </section>
  );
}

function Grounds({ run, evidence }: { run: Run; evidence: Evidence }) {
  const { kind, control, controlReason, setAside, unsteadyBefore } = evidence;
  const tallies = judgedTests(run).map(([outcome, ids]) => ({
    ...standingOfOutcome(outcome),
    count: ids.length,
  }));
  const caveat = kind === "exit_code" ? EXIT_CODE_ONLY : control && CONTROLS[control];
  return (
    <div className={css.grounds}>
      <ul className={css.tallies} aria-label="Evidence">
        {kind === "per_test" && tallies.map((tally) => <Tally key={tally.label} {...tally} />)}
        {!run.check && (
          <Tally
            tone="warn"
            count={setAside.length}
            label={setAside.length === 1 ? "edit set aside" : "edits set aside"}
          />
        )}
      </ul>
      {caveat && (
        <p className={css.remark}>
          <ToneIcon tone={caveat.tone} size={12} /> {caveat.label}
          {kind === "per_test" && controlReason && ` ${controlReason}`}
        </p>
      )}
      {unsteadyBefore.length > 0 && (
        <p className={css.remark}>
          <ToneIcon tone="warn" size={12} />
          <span>
            Unsteady without the patch: <code>{unsteadyBefore.join(", ")}</code>
          </span>
        </p>
      )}
      {setAside.length > 0 && (
        <p className={css.remark}>
          <ToneIcon tone="warn" size={12} />
          <span>
            Protected, and so not applied: <code>{setAside.join(", ")}</code>
          </span>
        </p>
      )}
    </div>
  );
}

function Tally({ count, label, tone }: Standing & { count: number }) {
  return (
    <li data-tone={count > 0 ? tone : "plain"} className={count > 0 ? css.counted : undefined}>
      <b>{formatCount(count)}</b> {label}
    </li>
  );
}
