import type { Config } from "@/api/types";
import { Field, TextField } from "@/components/Field";
import { AgentFields } from "./AgentFields";
import type { DraftProps } from "./draft";
import { PatchField } from "./PatchField";

/** What the chosen engine needs to be told. */
export function EngineFields({ draft, onChange, config }: DraftProps & { config: Config }) {
  const task = (
    <>
      <Field
        label="Bug report"
        hint="For a bug that no test shows yet. A failing test is written first, and then the fix."
      >
        {(attributes) => (
          <textarea
            {...attributes}
            rows={4}
            placeholder="Optional: what happens, and what should"
            value={draft.issue}
            onChange={(event) => onChange({ issue: event.target.value })}
          />
        )}
      </Field>
      <Field label="Instruction">
        {(attributes) => (
          <textarea
            {...attributes}
            rows={2}
            placeholder="Optional: what is wrong, and what you want"
            value={draft.instruction}
            onChange={(event) => onChange({ instruction: event.target.value })}
          />
        )}
      </Field>
    </>
  );
  switch (draft.engine) {
    case "patch":
      return <PatchField draft={draft} onChange={onChange} />;
    case "model":
      return (
        <>
          <TextField
            label="Model name"
            placeholder={config.model.configured ? config.model.name : undefined}
            value={draft.model}
            onChange={(model) => onChange({ model })}
          />
          {task}
        </>
      );
    case "agent":
      return (
        <>
          <AgentFields draft={draft} onChange={onChange} config={config} />
          {task}
        </>
      );
    case "none":
      return <p className="small muted">No patch is tried. The run shows how the tests stand.</p>;
    case "reference":
      return null;
  }
}
