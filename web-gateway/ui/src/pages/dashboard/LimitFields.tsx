import css from "./Dashboard.module.css";
import type { DraftProps } from "./draft";

// The first run of the tests has no patch, so one alone would try none.
const ATTEMPT_COUNTS = Array.from({ length: 9 }, (_, index) => index + 2);
const CANDIDATE_COUNTS = Array.from({ length: 8 }, (_, index) => index + 1);

export function LimitFields({ draft, onChange }: DraftProps) {
  return (
    <>
      {draft.goal === "fix" && (
        <label className={css.option} title="How often the tests may run, the first time included">
          Attempts
          <select
            name="maxAttempts"
            value={draft.maxAttempts}
            onChange={(event) => onChange({ maxAttempts: Number(event.target.value) })}
          >
            {draft.maxAttempts === 1 && <option>1</option>}
            {ATTEMPT_COUNTS.map((count) => (
              <option key={count}>{count}</option>
            ))}
          </select>
        </label>
      )}
      {draft.goal === "fix" && (draft.engine === "model" || draft.engine === "agent") && (
        <label className={css.option} title="How many work side by side. The best fix wins">
          Candidates
          <select
            value={draft.candidates}
            onChange={(event) => onChange({ candidates: Number(event.target.value) })}
          >
            {CANDIDATE_COUNTS.map((count) => (
              <option key={count}>{count}</option>
            ))}
          </select>
        </label>
      )}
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
