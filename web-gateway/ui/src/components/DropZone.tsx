import clsx from "clsx";
import { useState, type DragEvent, type ReactNode } from "react";
import css from "./DropZone.module.css";

interface TakesFile {
  onFile: (file: File) => void;
}

export function DropZone({
  onFile,
  className,
  children,
}: TakesFile & { className?: string; children: ReactNode }) {
  const [hovered, setHovered] = useState(false);
  function hover(event: DragEvent) {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    setHovered(true);
  }
  function drop(event: DragEvent) {
    setHovered(false);
    const [file] = event.dataTransfer.files;
    if (!file) return;
    event.preventDefault();
    onFile(file);
  }
  return (
    <div
      className={clsx(className, hovered && css.hovered)}
      onDragOver={hover}
      onDragLeave={() => setHovered(false)}
      onDrop={drop}
    >
      {children}
    </div>
  );
}

/** Words that open the file dialog. */
export function FilePicker({
  label,
  accept,
  onFile,
}: TakesFile & { label: string; accept?: string }) {
  return (
    <label className={css.picker}>
      {label}
      <input
        type="file"
        className="unseen"
        accept={accept}
        onChange={({ target }) => {
          const file = target.files?.[0];
          if (file) onFile(file);
          // Or choosing the same file again, after editing it, would do nothing.
          target.value = "";
        }}
      />
    </label>
  );
}
