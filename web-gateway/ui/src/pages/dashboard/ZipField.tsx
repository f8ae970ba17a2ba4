import { FileZipIcon } from "@primer/octicons-react";
import { ErrorNotice } from "@/components/Notice";
import { ToneIcon } from "@/components/ToneIcon";
import { formatBytes } from "@/lib/format";
import css from "./Dashboard.module.css";
import { DropZone, FilePicker } from "@/components/DropZone";
import type { ZipUpload } from "./useZipUpload";

export function ZipField({ upload }: { upload: ZipUpload }) {
  const { file, error, begin } = upload;
  const chosen = error ? undefined : file;
  return (
    <>
      <DropZone className={css.zip} onFile={begin}>
        {chosen ? (
          <Progress file={chosen} upload={upload} />
        ) : (
          <FileZipIcon size={24} className="muted" />
        )}
        <p className="muted">
          {chosen ? "Drop another, or " : "Drop your repository here, or "}
          <FilePicker label="choose a zip" accept=".zip,application/zip" onFile={begin} />.
        </p>
      </DropZone>
      <ErrorNotice error={error} />
    </>
  );
}

function Progress({ file, upload: { isPending, progress } }: { file: File; upload: ZipUpload }) {
  const stage = progress < 1 ? `${Math.floor(progress * 100)}%` : "unpacking";
  return (
    <>
      <p className="row">
        <ToneIcon tone={isPending ? "busy" : "good"} />
        <strong>{file.name}</strong>
        <span className="small muted" role="status">
          {formatBytes(file.size)} · {isPending ? stage : "uploaded"}
        </span>
      </p>
      {isPending && <progress aria-label="Upload" value={progress} />}
    </>
  );
}
