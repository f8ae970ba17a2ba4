import type { Config } from "@/api/types";
import { ErrorNotice } from "@/components/Notice";
import { Segmented, type Choice } from "@/components/Segmented";
import { AdvancedFields } from "./AdvancedFields";
import { ChangeFields, ProofField } from "./CheckFields";
import { engineChoices } from "./choices";
import { CommandFields } from "./CommandFields";
import css from "./Dashboard.module.css";
import { bind, type Draft, type FieldName } from "./draft";
import { EngineFields } from "./EngineFields";
import { LimitFields } from "./LimitFields";
import { RunnerField } from "./RunnerField";
import { SourceFields } from "./SourceFields";
import { StartButton } from "./StartButton";
import { useRunForm } from "./useRunForm";

const GOALS: Choice<Draft["goal"]>[] = [
  { value: "fix", label: "Fix failing tests" },
  { value: "check", label: "Check a change" },
];

interface Props {
  name: string;
  config: Config;
  initial: Draft;
  /** It gets the focus. */
  wanted?: FieldName;
}

/** Starts any fix or check that the API takes. */
export function RunForm({ name, config, initial, wanted }: Props) {
  const { form, fields, zip, isPending, error } = useRunForm(name, initial, wanted);
  const { draft, onChange } = fields;
  const isCheck = draft.goal === "check";
  return (
    <form className={css.own} aria-label={name} {...form}>
      <div className={css.half}>
        <SourceFields {...fields} config={config} zip={zip} />
        <CommandFields {...fields} config={config} />
      </div>
      <div className={css.half}>
        <Segmented label="Goal" choices={GOALS} {...bind(fields, "goal")} />
        {isCheck ? (
          <ChangeFields {...fields} />
        ) : (
          <>
            <Segmented
              label="Engine"
              choices={engineChoices(config, { isFixture: draft.sourceType === "fixture" })}
              {...bind(fields, "engine")}
            />
            <EngineFields {...fields} config={config} />
          </>
        )}
      </div>
      <AdvancedFields {...fields} config={config} wanted={wanted} />
      <div className={css.controls}>
        <ErrorNotice error={error} />
        <div className={css.inline}>
          <RunnerField {...fields} config={config} />
          {isCheck && <ProofField {...fields} />}
          <LimitFields {...fields} />
          <label className={css.option}>
            <input
              type="checkbox"
              checked={!draft.skipInstall}
              onChange={(event) => onChange({ skipInstall: !event.target.checked })}
            />
            Install
          </label>
          <StartButton busy={isPending} what={isCheck ? "check" : "run"} />
        </div>
      </div>
    </form>
  );
}
