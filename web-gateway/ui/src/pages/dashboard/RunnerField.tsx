import type { Config } from "@/api/types";
import { Segmented } from "@/components/Segmented";
import { runnerChoices } from "./choices";
import type { DraftProps } from "./draft";

export function RunnerField({ draft, onChange, config }: DraftProps & { config: Config }) {
  return (
    <Segmented
      bare
      label="Runner"
      choices={runnerChoices(config)}
      value={draft.runner}
      onChange={(runner) => onChange({ runner })}
    />
  );
}
