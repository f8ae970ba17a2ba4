import { TextField } from "@/components/Field";
import { Segmented, type Choice } from "@/components/Segmented";
import css from "./Dashboard.module.css";
import { bind, hasHistory, type Draft, type DraftProps } from "./draft";
import { PatchField } from "./PatchField";

const CHANGES: Choice<Draft["change"]>[] = [
  { value: "commits", label: "Since a base" },
  { value: "patch", label: "In a patch" },
];

/** Where a check finds its change. A source with no history can only be given a patch. */
export function ChangeFields(form: DraftProps) {
  return (
    <>
      {hasHistory(form.draft.sourceType) && (
        <Segmented label="Change" choices={CHANGES} {...bind(form, "change")} />
      )}
      {form.draft.change === "patch" ? (
        <PatchField {...form} />
      ) : (
        <TextField
          label="Base"
          hint="A branch, tag or commit. If it is blank: the default branch, or on that branch the state before the latest change."
          placeholder="detect"
          {...bind(form, "base")}
        />
      )}
    </>
  );
}

export function ProofField({ draft, onChange }: DraftProps) {
  return (
    <label className={css.option} title="Fail the check if no test needs the change">
      <input
        type="checkbox"
        checked={draft.requireProof}
        onChange={(event) => onChange({ requireProof: event.target.checked })}
      />
      Require proof
    </label>
  );
}
