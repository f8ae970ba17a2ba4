import css from "./Dashboard.module.css";
import type { DraftProps } from "./draft";

const ATTEMPT_COUNTS = Array.from({ length: 10 }, (_, index) => index + 1);

export function LimitFields({ draft, onChange }: DraftProps) {
  return (
    <>
      <label className={css.option} title="How often the tests may run, the first time included">
        Attempts
        <select
          value={draft.maxAttempts}
          onChange={(event) => onChange({ maxAttempts: Number(event.target.value) })}
        >
          {ATTEMPT_COUNTS.map((count) => (
            <option key={count}>{count}</option>
          ))}
        </select>
      </label>
      <label className={css.option} title="Run the build once the tests pass">
        <input
          type="checkbox"
          checked={draft.runBuild}
          onChange={(event) => onChange({ runBuild: event.target.checked })}
        />
        Build
      </label>
    </>
  );
}
