import { useState } from "react";
import { Field } from "@/components/Field";
import { ErrorNotice } from "@/components/Notice";
import { counted } from "@/lib/format";
import type { DraftProps } from "./draft";
import { DropZone, FilePicker } from "@/components/DropZone";
import { readPatch } from "./readPatch";

const EXAMPLE = "--- a/src/sum.js\n+++ b/src/sum.js\n@@ -1 +1 @@\n-return a - b;\n+return a + b;";

export function PatchField({ draft, errors, onChange }: DraftProps) {
  const [error, setError] = useState<Error | null>(null);
  function accept(patch: string, patchName?: string) {
    setError(null);
    onChange({ patch, patchName });
  }
  const take = (file: File) =>
    void readPatch(file).then((text) => accept(text, file.name), setError);

  return (
    <>
      <Field
        label="Patch"
        error={errors.patch}
        hint={
          <>
            Paste a unified diff, drop it here, or{" "}
            <FilePicker label="choose a patch file" onFile={take} />.
            {draft.edits &&
              ` If it is blank, the earlier run’s ${counted(draft.edits.length, "whole file")} will be sent.`}
          </>
        }
      >
        {(attributes) => (
          <DropZone onFile={take}>
            <textarea
              {...attributes}
              name="patch"
              required={!draft.edits}
              className="mono"
              rows={9}
              wrap="off"
              spellCheck={false}
              placeholder={EXAMPLE}
              value={draft.patch}
              onChange={(event) => accept(event.target.value)}
            />
          </DropZone>
        )}
      </Field>
      <ErrorNotice error={error} />
    </>
  );
}
