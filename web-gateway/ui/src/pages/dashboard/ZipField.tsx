import { FileZipIcon } from "@primer/octicons-react";
import { DropZone, FilePicker } from "@/components/DropZone";
import { ErrorNotice } from "@/components/Notice";
import { ToneIcon } from "@/components/ToneIcon";
import { formatBytes } from "@/lib/format";
import css from "./Dashboard.module.css";
import type { Draft } from "./draft";
import type { ZipUpload } from "./useZipUpload";

export function ZipField({ zip, stored }: { zip: ZipUpload; stored: Draft["upload"] }) {
  const { sending, progress, error, begin } = zip;
  const { filename, size } = sending
    ? { filename: sending.name, size: sending.size }
    : { ...stored };
  const stage = progress < 1 ? `${Math.floor(progress * 100)}%` : "unpacking";
  return (
    <>
      <DropZone className={css.zip} onFile={begin}>
        {filename ? (
          <p className="row">
            <ToneIcon tone={sending ? "busy" : "good"} />
            <strong>{filename}</strong>
            <span className="small muted" role="status">
              {size !== undefined && `${formatBytes(size)} · `}
              {sending ? stage : "uploaded"}
            </span>
          </p>
        ) : (
          <FileZipIcon size={24} className="muted" />
        )}
        {sending && <progress aria-label="Upload" value={progress} />}
        <p className="muted">
          {filename ? "Drop another, or " : "Drop your repository here, or "}
          <FilePicker label="choose a zip" accept=".zip,application/zip" onFile={begin} />.
        </p>
      </DropZone>
      <ErrorNotice error={error} />
    </>
  );
}
