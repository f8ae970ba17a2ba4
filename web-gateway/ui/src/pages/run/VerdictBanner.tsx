import { PencilIcon } from "@primer/octicons-react";
import type { Run } from "@/api/types";
import { LinkButton } from "@/components/Button";
import { Fact, Facts } from "@/components/Facts";
import { ToneIcon } from "@/components/ToneIcon";
import { standingOf } from "@/lib/vocabulary";
import { adviceFor } from "../dashboard/advice";
import { Grounds } from "./Grounds";
import { currentActivity } from "./steps";
import css from "./VerdictBanner.module.css";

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
      <div className={css.below}>
        <Grounds run={run} />
        <Advised run={run} />
      </div>
    </section>
  );
}

/** For each flag that the verdict advises, a way to the form's own control. */
function Advised({ run }: { run: Run }) {
  const advice = run.finalStatus && !run.evaluation ? adviceFor(run) : [];
  if (advice.length === 0) return null;
  return (
    <nav className="row" aria-label="Edit as advised">
      {advice.map(({ flag, label }) => (
        <LinkButton key={flag} small icon={PencilIcon} to={`/runs/${run.id}/edit?advice=${flag}`}>
          {label}
        </LinkButton>
      ))}
    </nav>
  );
}
