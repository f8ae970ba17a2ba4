import type { Config } from "@/api/types";
import { LinesField, TextField } from "@/components/Field";
import { AgentFields } from "./AgentFields";
import { bind, type DraftProps } from "./draft";
import { PatchField } from "./PatchField";

/** What the chosen engine needs to be told. */
export function EngineFields({ config, ...form }: DraftProps & { config: Config }) {
  const task = (
    <>
      <LinesField
        prose
        label="Bug report"
        hint="For a bug that no test shows yet. A failing test is written first, and then the fix."
        placeholder="Optional: what happens, and what should"
        rows={4}
        {...bind(form, "issue")}
      />
      <LinesField
        prose
        label="Instruction"
        placeholder="Optional: what is wrong, and what you want"
        rows={2}
        {...bind(form, "instruction")}
      />
    </>
  );
  switch (form.draft.engine) {
    case "patch":
      return <PatchField {...form} />;
    case "model":
      return (
        <>
          <TextField
            label="Model name"
            placeholder={config.model.configured ? config.model.name : undefined}
            {...bind(form, "model")}
          />
          {task}
        </>
      );
    case "agent":
      return (
        <>
          <AgentFields {...form} config={config} />
          {task}
        </>
      );
    case "none":
      return <p className="small muted">No patch is tried. The run shows how the tests stand.</p>;
    case "reference":
      return null;
  }
}
