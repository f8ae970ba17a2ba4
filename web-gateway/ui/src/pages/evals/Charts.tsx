import type { Estimate, EvalSummary, Verdict } from "@/api/types";
import { ToneIcon } from "@/components/ToneIcon";
import { formatCount } from "@/lib/format";
import { VERDICTS, type Tone } from "@/lib/vocabulary";
import css from "./Charts.module.css";

interface IntervalProps {
  estimate: Estimate;
  /** Where the axis begins. It ends at 1. */
  from?: number;
  tone?: Tone;
}

/** A dot on its interval. Its figures must stand beside it as text. */
export function IntervalChart({ estimate, from = 0, tone = "busy" }: IntervalProps) {
  const at = (value: number) => `${(100 * (value - from)) / (1 - from)}%`;
  return (
    <svg className={css.interval} data-tone={tone} aria-hidden>
      <line className={css.track} x1="0" x2="100%" y1="50%" y2="50%" />
      {[from, (from + 1) / 2, 1].map((tick) => (
        <line key={tick} className={css.tick} x1={at(tick)} x2={at(tick)} y1="10%" y2="90%" />
      ))}
      {estimate.value !== null && (
        <>
          <line
            className={css.range}
            x1={at(estimate.low)}
            x2={at(estimate.high)}
            y1="50%"
            y2="50%"
          />
          <circle cx={at(estimate.value)} cy="50%" r="5" />
        </>
      )}
    </svg>
  );
}

export function Axis({ labels = ["0%", "50%", "100%"] }: { labels?: string[] }) {
  return (
    <div className={css.axis} aria-hidden>
      {labels.map((label) => (
        <span key={label}>{label}</span>
      ))}
    </div>
  );
}

export function VerdictChart({ verdicts }: Pick<EvalSummary, "verdicts">) {
  const counts = Object.entries(verdicts).sort(([, a], [, b]) => b - a);
  const total = counts.reduce((sum, [, count]) => sum + count, 0);
  if (total === 0) return <p className="muted">No sample of a valid task has ended.</p>;
  return (
    <ul className={css.bars}>
      {counts.map(([verdict, count]) => {
        const { label, tone } = VERDICTS[verdict as Verdict];
        return (
          <li key={verdict} data-tone={tone}>
            <ToneIcon tone={tone} size={14} />
            <span>{label}</span>
            <span className={css.bar} style={{ width: `${(100 * count) / total}%` }} />
            <span>{formatCount(count)}</span>
          </li>
        );
      })}
    </ul>
  );
}
