import { TextField } from "@/components/Field";
import { Segmented, type Choice } from "@/components/Segmented";
import css from "./Dashboard.module.css";
import type { Draft, DraftProps } from "./draft";
import { PatchField } from "./PatchField";

const CHANGES: Choice<Draft["change"]>[] = [
  { value: "commits", label: "Since a base" },
  { value: "patch", label: "In a patch" },
];

/** Where a check finds its change. A source with no history can only be given a patch. */
export function ChangeFields({ hasHistory, ...fields }: DraftProps & { hasHistory: boolean }) {
  const { draft, onChange } = fields;
  return (
    <>
      {hasHistory && (
        <Segmented
          label="Change"
          choices={CHANGES}
          value={draft.change}
          onChange={(change) => onChange({ change })}
        />
      )}
      {draft.change === "patch" ? (
        <PatchField {...fields} />
      ) : (
        <TextField
          label="Base"
          hint="A branch, tag or commit. If it is blank: the default branch, or on that branch the state before the latest change."
          placeholder="detect"
          value={draft.base}
          onChange={(base) => onChange({ base })}
        />
      )}
    </>
  );
}

export function ProofFields({ draft, onChange }: DraftProps) {
  return (
    <>
      <label className={css.option} title="How many hunks to undo, to see which tests need them">
        Hunks
        <input
          required
          type="number"
          min={0}
          max={1000}
          value={draft.hunks}
          onChange={(event) => onChange({ hunks: event.target.value })}
        />
      </label>
      <label className={css.option} title="Fail the check if no test needs the change">
        <input
          type="checkbox"
          checked={draft.requireProof}
          onChange={(event) => onChange({ requireProof: event.target.checked })}
        />
        Require proof
      </label>
    </>
  );
}
