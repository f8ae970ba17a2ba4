import type { Evidence, Run } from "@/api/types";
import { ToneIcon } from "@/components/ToneIcon";
import { formatCount } from "@/lib/format";
import type { Standing } from "@/lib/vocabulary";
import css from "./Grounds.module.css";
import { judgedTests, standingOfOutcome } from "./outcomes";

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

/** What a verdict rests on. If `brief`, without the counts that are 0. */
export function Grounds({ run, brief }: { run: Run; brief?: boolean }) {
  if (run.harbor) return <Rewards {...run.harbor} />;
  if (!run.evidence) return null;
  const { kind, control, controlReason, setAside, unsteadyBefore } = run.evidence;
  const isForged = run.verdict === "tampered";
  const tallies: (Standing & { count: number })[] = (
    kind === "per_test" ? judgedTests(run) : []
  ).map(([outcome, ids]) => ({
    ...standingOfOutcome(outcome),
    count: ids.length,
  }));
  if (!run.check) {
    const label = setAside.length === 1 ? "edit set aside" : "edits set aside";
    tallies.push({ tone: "warn", count: setAside.length, label });
  }
  // "0 broken" is no finding where results may be forged.
  const shown = tallies.filter(({ count }) => count > 0 || !(brief ?? isForged));
  const ofControl = control && !(isForged && control === "held") && CONTROLS[control];
  const caveat = kind === "exit_code" ? EXIT_CODE_ONLY : ofControl;
  return (
    <div className={css.grounds}>
      {shown.length > 0 && (
        <ul className={css.tallies} aria-label="Evidence">
          {shown.map((tally) => (
            <Tally key={tally.label} {...tally} />
          ))}
        </ul>
      )}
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

/** A Harbor task is judged by its own verifier alone. */
function Rewards({ rewards, agentTimedOut }: NonNullable<Run["harbor"]>) {
  const named = Object.entries(rewards);
  return (
    <div className={css.grounds}>
      {named.length > 0 && (
        <ul className={css.tallies} aria-label="Rewards">
          {named.map(([name, value]) => (
            <li key={name} data-tone={value >= 1 ? "good" : "bad"} className={css.counted}>
              <b>{value}</b> {name}
            </li>
          ))}
        </ul>
      )}
      {agentTimedOut && (
        <p className={css.remark}>
          <ToneIcon tone="warn" size={12} /> The agent was stopped at its timeout.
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
