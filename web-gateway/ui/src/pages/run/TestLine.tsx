import type { TestResult } from "@/api/types";
import { Badge } from "@/components/Badge";
import { Disclosure } from "@/components/Disclosure";
import { Log } from "@/components/Log";
import { ToneIcon } from "@/components/ToneIcon";
import { standingOfOutcome, type TestRow } from "./outcomes";
import css from "./Tests.module.css";

const TONES = { passed: "good", failed: "bad", skipped: "plain" } as const;

/** One test. If it failed, it opens to say why. */
export function TestLine({ row, patched }: { row: TestRow; patched: boolean }) {
  const { id, before, after, outcome } = row;
  const { label, tone } = standingOfOutcome(outcome);
  const cells = (
    <>
      <span className={css.name}>{id}</span>
      {!(outcome in TONES) && (
        <span className={css.outcome}>
          <Badge tone={tone}>{label}</Badge>
        </span>
      )}
      <Status when="before" result={before} />
      {patched && <Status when="after" result={after} doubted={outcome === "unproven"} />}
    </>
  );
  if (!before?.message && !after?.message) return <div className={css.plainRow}>{cells}</div>;
  return (
    <Disclosure className={css.row} summary={cells}>
      <div className={css.messages}>
        {after?.message && <Log fromStart name="After the patch" text={after.message} />}
        {before?.message && <Log fromStart name="Before the patch" text={before.message} />}
      </div>
    </Disclosure>
  );
}

function Status({
  when,
  result,
  doubted,
}: {
  when: string;
  result?: TestResult;
  doubted?: boolean;
}) {
  const label = `${doubted ? "unproven" : (result?.status ?? "absent")} ${when}`;
  return (
    <span className={css.status} title={label}>
      {result ? (
        <ToneIcon tone={doubted ? "warn" : TONES[result.status]} label={label} />
      ) : (
        <span role="img" aria-label={label}>
          –
        </span>
      )}
    </span>
  );
}
