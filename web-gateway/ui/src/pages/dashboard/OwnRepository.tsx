import { useState } from "react";
import type { Config, Source } from "@/api/types";
import { TextField } from "@/components/Field";
import { ErrorNotice } from "@/components/Notice";
import { Segmented, type Choice } from "@/components/Segmented";
import { ChangeFields, ProofFields } from "./CheckFields";
import { engineChoices } from "./choices";
import { CommandFields } from "./CommandFields";
import css from "./Dashboard.module.css";
import { newDraft, type Draft } from "./draft";
import { EngineFields } from "./EngineFields";
import { LimitFields } from "./LimitFields";
import { RunnerField } from "./RunnerField";
import { StartButton } from "./StartButton";
import { useRunForm } from "./useRunForm";
import { useZipUpload } from "./useZipUpload";
import { ZipField } from "./ZipField";

type Kind = Exclude<Source["type"], "fixture">;

const GOALS: Choice<Draft["goal"]>[] = [
  { value: "fix", label: "Fix failing tests" },
  { value: "check", label: "Check a change" },
];

const kindChoices = ({ allowCustomRepoPaths }: Config): Choice<Kind>[] => [
  { value: "upload", label: "Zip" },
  { value: "git", label: "Git URL" },
  {
    value: "localPath",
    label: "Local path",
    unavailable: allowCustomRepoPaths
      ? undefined
      : "Local paths need ALLOW_CUSTOM_REPO_PATHS=true.",
  },
];

export function OwnRepository({ config }: { config: Config }) {
  const [kind, setKind] = useState<Kind>("upload");
  const [url, setUrl] = useState("");
  const [ref, setRef] = useState("");
  const [path, setPath] = useState("");
  const upload = useZipUpload();

  async function source(): Promise<Source> {
    if (kind === "git") return { type: kind, url: url.trim(), ref: ref.trim() || undefined };
    if (kind === "localPath") return { type: kind, path: path.trim() };
    return { type: kind, uploadId: (await upload.finished()).uploadId };
  }
  const initial = newDraft(config.model.configured ? "model" : "patch", config.defaultRunner);
  const { fields, onSubmit, isPending, error } = useRunForm(initial, source);
  const { draft, onChange } = fields;
  const isCheck = draft.goal === "check";

  function chooseSource(chosen: Kind) {
    setKind(chosen);
    onChange({ change: chosen === "upload" || draft.patch ? "patch" : "commits" });
  }

  return (
    <>
      <h2 id="own" className={css.heading}>
        Bring your own repository
      </h2>
      <form className={css.own} aria-labelledby="own" onSubmit={onSubmit}>
        <div className={css.half}>
          <Segmented
            label="Source"
            choices={kindChoices(config)}
            value={kind}
            onChange={chooseSource}
          />
          {kind === "upload" && <ZipField upload={upload} />}
          {kind === "git" && (
            <>
              <TextField
                required
                label="Repository URL"
                placeholder="https://example.com/team/project.git"
                value={url}
                onChange={setUrl}
              />
              <TextField
                label="Branch, tag or commit"
                placeholder="HEAD"
                value={ref}
                onChange={setRef}
              />
            </>
          )}
          {kind === "localPath" && (
            <TextField
              required
              label="Folder"
              hint="On the machine that runs the service. It is copied, never changed."
              placeholder="/srv/project"
              value={path}
              onChange={setPath}
            />
          )}
          <CommandFields {...fields} config={config} />
        </div>
        <div className={css.half}>
          <Segmented
            label="Goal"
            choices={GOALS}
            value={draft.goal}
            onChange={(goal) => onChange({ goal })}
          />
          {isCheck ? (
            <ChangeFields {...fields} hasHistory={kind !== "upload"} />
          ) : (
            <>
              <Segmented
                label="Engine"
                choices={engineChoices(config, { isFixture: false })}
                value={draft.engine}
                onChange={(engine) => onChange({ engine })}
              />
              <EngineFields {...fields} config={config} />
            </>
          )}
        </div>
        <div className={css.controls}>
          <ErrorNotice error={error} />
          <div className={css.inline}>
            <RunnerField {...fields} config={config} />
            {isCheck && <ProofFields {...fields} />}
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
    </>
  );
}
