import type { Config } from "@/api/types";
import { Field, TextField } from "@/components/Field";
import { bind, type DraftProps } from "./draft";

/** An agent that the server installs, with its model, or else a command. */
export function AgentFields({ config, ...form }: DraftProps & { config: Config }) {
  const { draft, onChange } = form;
  const refusal = config.namedAgents.find(({ name }) => name === draft.agentName)?.refusal;
  return (
    <>
      <Field label="Which agent" hint={refusal && `${refusal}.`}>
        {(attributes) => (
          <select
            {...attributes}
            value={draft.agentName}
            onChange={(event) => onChange({ agentName: event.target.value })}
          >
            <option value="">A command of your own</option>
            {config.namedAgents.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        )}
      </Field>
      {draft.agentName ? (
        <TextField label="Model name" placeholder="Optional" {...bind(form, "model")} />
      ) : (
        <TextField
          required
          label="Agent command"
          hint="It runs in a copy of the repository, and finds its task in the file that $FIXRUNNER_TASK names. Its edits are the patch."
          {...bind(form, "agent")}
        />
      )}
    </>
  );
}
