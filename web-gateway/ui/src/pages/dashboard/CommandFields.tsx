import { useState } from "react";
import type { Config } from "@/api/types";
import { TextField } from "@/components/Field";
import css from "./Dashboard.module.css";
import { bind, type DraftProps } from "./draft";

export function CommandFields({ config, ...form }: DraftProps & { config: Config }) {
  const { draft } = form;
  const registries = config.allowedImageRegistries.join(", ");
  // An earlier run may bring an image that this server does not take.
  const [hadImage] = useState(draft.image !== "");
  const skipped = { install: draft.skipInstall, test: false, build: !draft.runBuild };
  const field = (label: string, step: keyof typeof skipped) => (
    <TextField
      label={label}
      disabled={skipped[step]}
      placeholder={skipped[step] ? "skipped" : "detect"}
      {...bind(form, step)}
      value={skipped[step] ? "" : draft[step]}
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
      {(registries !== "" || hadImage) && (
        <TextField
          label="Container image"
          hint={
            registries
              ? `Commands run in it. It must come from ${registries}.`
              : "This server allows no registry."
          }
          placeholder="none"
          {...bind(form, "image")}
        />
      )}
    </div>
  );
}
