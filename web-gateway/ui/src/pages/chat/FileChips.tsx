import { FileIcon, XIcon } from "@primer/octicons-react";
import { formatBytes } from "@/lib/format";
import type { FileLabel } from "./files";
import css from "./Files.module.css";

interface Props {
  label: string;
  files: FileLabel[];
  onRemove?: (name: string) => void;
}

export function FileChips({ label, files, onRemove }: Props) {
  if (files.length === 0) return null;
  return (
    <ul className={css.chips} aria-label={label}>
      {files.map(({ name, size }) => (
        <li key={name} title={name}>
          <FileIcon size={14} className="muted" />
          <span className="ellipsis">{name}</span>
          <span className={css.size}>{formatBytes(size)}</span>
          {onRemove && (
            <button type="button" aria-label={`Remove ${name}`} onClick={() => onRemove(name)}>
              <XIcon size={14} />
            </button>
          )}
        </li>
      ))}
    </ul>
  );
}
