import { FileDirectoryIcon, FileIcon, XIcon } from "@primer/octicons-react";
import { useState, type ReactNode } from "react";
import { Button } from "@/components/Button";
import { DropZone, FilePicker } from "@/components/DropZone";
import { ErrorNotice } from "@/components/Notice";
import { counted, formatBytes } from "@/lib/format";
import { isFolder, pickedByDrop, pickedFile, pickedFolder, sizeOf, type Picked } from "./picked";
import css from "./Start.module.css";

interface Props {
  label: string;
  hint: ReactNode;
  /** What the words that open the dialog call it. */
  what: string;
  takes: "one file" | "several files" | "a zip or a folder";
  value: Picked[];
  onChange: (value: Picked[]) => void;
}

export function FileSlot({ label, hint, what, takes, value, onChange }: Props) {
  const [error, setError] = useState<Error | null>(null);
  const isSeveral = takes === "several files";
  const takesFolder = takes === "a zip or a folder";
  function take(picked: Picked[]) {
    setError(null);
    onChange(isSeveral ? [...value, ...picked] : picked.slice(0, 1));
  }
  function drop(transfer: DataTransfer) {
    if (isSeveral) take([...transfer.files].map(pickedFile));
    else pickedByDrop(transfer).then((picked) => take([picked]), setError);
  }
  return (
    <fieldset className={css.slot}>
      <legend>{label}</legend>
      <DropZone className={css.zone} onFile={(_, transfer) => drop(transfer)}>
        {value.map((picked, index) => (
          <Chosen
            key={index}
            picked={picked}
            onRemove={() => onChange(value.filter((one) => one !== picked))}
          />
        ))}
        <p className="muted">
          {value.length > 0 ? "Drop another, or " : "Drop it here, or "}
          <FilePicker
            label={`choose ${what}`}
            accept={takesFolder ? ".zip,application/zip" : undefined}
            multiple={isSeveral}
            onFile={(_, all) => take(all.map(pickedFile))}
          />
          {takesFolder && (
            <>
              {" or "}
              <FilePicker label="a folder" folder onFile={(_, all) => take([pickedFolder(all)])} />
            </>
          )}
          .
        </p>
      </DropZone>
      <ErrorNotice error={error} />
      <p className="small muted">{hint}</p>
    </fieldset>
  );
}

function Chosen({ picked, onRemove }: { picked: Picked; onRemove: () => void }) {
  const { name, entries } = picked;
  return (
    <div className={css.chosen}>
      {isFolder(picked) ? <FileDirectoryIcon /> : <FileIcon />}
      <p>
        <strong>{name}</strong>{" "}
        <span className="small muted">
          {isFolder(picked) && `${counted(entries.length, "file")} · `}
          {formatBytes(sizeOf(picked))}
        </span>
      </p>
      <Button small variant="quiet" icon={XIcon} aria-label={`Remove ${name}`} onClick={onRemove} />
    </div>
  );
}
