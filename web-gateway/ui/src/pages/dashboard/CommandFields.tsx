import type { Config } from "@/api/types";
import { TextField } from "@/components/Field";
import css from "./Dashboard.module.css";
import type { DraftProps } from "./draft";

export function CommandFields({ draft, onChange, config }: DraftProps & { config: Config }) {
  const skipped = { install: draft.skipInstall, test: false, build: !draft.runBuild };
  const field = (label: string, step: keyof typeof skipped) => (
    <TextField
      label={label}
      disabled={skipped[step]}
      placeholder={skipped[step] ? "skipped" : "detect"}
      value={skipped[step] ? "" : draft[step]}
      onChange={(text) => onChange({ [step]: text })}
    />
  );
  return (
    <div className={css.commands}>
      {field("Install command", "install")}
      {field("Test command", "test")}
      {field("Build command", "build")}
      <p className="small muted">
        Those left blank are detected. They run with no shell
        {config.allowedCommands.length > 0 &&
          `, and start with one of ${config.allowedCommands.join(", ")}`}
        .
      </p>
      {config.allowedImageRegistries.length > 0 && (
        <TextField
          label="Container image"
          hint={`Commands run in it. It must come from ${config.allowedImageRegistries.join(", ")}.`}
          placeholder="none"
          value={draft.image}
          onChange={(image) => onChange({ image })}
        />
      )}
    </div>
  );
}
