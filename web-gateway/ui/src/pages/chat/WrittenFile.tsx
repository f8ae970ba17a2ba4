import { DownloadIcon, EyeIcon, FileIcon, ImageIcon } from "@primer/octicons-react";
import { useMemo, useState } from "react";
import type { ProgramFile } from "@/api/types";
import { Button } from "@/components/Button";
import { formatBytes } from "@/lib/format";
import { download, labelOf, startOf } from "./files";
import css from "./Files.module.css";
import { Picture } from "./Picture";
import { isPicture } from "./pictures";

const PREVIEW_BYTES = 6000;

/** What a program wrote. It is shown as pixels or as text, and never as a page. */
export function WrittenFile({ file }: { file: ProgramFile }) {
  const { name, size } = labelOf(file);
  const start = useMemo(() => startOf(file, PREVIEW_BYTES), [file]);
  const [showsText, setShowsText] = useState(false);
  const Icon = isPicture(name) ? ImageIcon : FileIcon;
  return (
    <div className={css.written} role="group" aria-label={`File ${name}`}>
      <div className={css.heading}>
        <Icon className="muted" />
        <span className={css.title}>
          <strong>{name}</strong> <span className={css.size}>{formatBytes(size)}</span>
        </span>
        {start && (
          <Button
            small
            variant="quiet"
            icon={EyeIcon}
            aria-expanded={showsText}
            onClick={() => setShowsText(!showsText)}
          >
            Text<span className="unseen"> of {name}</span>
          </Button>
        )}
        <Button small variant="quiet" icon={DownloadIcon} onClick={() => download(file)}>
          Download<span className="unseen"> {name}</span>
        </Button>
      </div>
      {showsText && (
        <pre className={css.text} tabIndex={0}>
          {start}
        </pre>
      )}
      {isPicture(name) && <Picture file={file} />}
    </div>
  );
}
