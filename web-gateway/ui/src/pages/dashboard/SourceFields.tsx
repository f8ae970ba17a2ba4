import type { Config, Source } from "@/api/types";
import { TextField } from "@/components/Field";
import { Segmented } from "@/components/Segmented";
import { sourceChoices } from "./choices";
import { bind, hasHistory, type DraftProps } from "./draft";
import type { ZipUpload } from "./useZipUpload";
import { ZipField } from "./ZipField";

export function SourceFields({
  config,
  zip,
  ...form
}: DraftProps & { config: Config; zip: ZipUpload }) {
  const { sourceType, fixtureId, upload, patch, engine } = form.draft;
  const choose = (chosen: Source["type"]) =>
    form.onChange({
      sourceType: chosen,
      change: hasHistory(chosen) && !patch ? "commits" : "patch",
      // Only a sample has a recorded fix.
      engine: engine === "reference" ? "patch" : engine,
    });
  return (
    <>
      <Segmented
        label="Source"
        choices={sourceChoices(config, { hasFixture: fixtureId !== "" })}
        value={sourceType}
        onChange={choose}
      />
      {sourceType === "fixture" && <code>{fixtureId}</code>}
      {sourceType === "upload" && <ZipField zip={zip} stored={upload} />}
      {sourceType === "git" && (
        <>
          <TextField
            required
            label="Repository URL"
            placeholder="https://example.com/team/project.git"
            {...bind(form, "url")}
          />
          <TextField label="Branch, tag or commit" placeholder="HEAD" {...bind(form, "ref")} />
        </>
      )}
      {sourceType === "localPath" && (
        <TextField
          required
          label="Folder"
          hint="On the machine that runs the service. It is copied, never changed."
          placeholder="/srv/project"
          {...bind(form, "path")}
        />
      )}
    </>
  );
}
