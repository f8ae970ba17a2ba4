import clsx from "clsx";
import { useState, type DragEvent, type ReactNode } from "react";
import css from "./DropZone.module.css";

export function DropZone({
  onFile,
  className,
  children,
}: {
  /** It gets the first file, and all that was dropped. */
  onFile: (file: File, transfer: DataTransfer) => void;
  className?: string;
  children: ReactNode;
}) {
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
    onFile(file, event.dataTransfer);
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
  multiple,
  folder,
  onFile,
}: {
  label: string;
  accept?: string;
  multiple?: boolean;
  folder?: boolean;
  onFile: (file: File, all: File[]) => void;
}) {
  return (
    <label className={css.picker}>
      {label}
      <input
        type="file"
        className="unseen"
        accept={accept}
        multiple={multiple}
        {...(folder && { webkitdirectory: "" })}
        onChange={({ target }) => {
          const all = [...(target.files ?? [])];
          if (all[0]) onFile(all[0], all);
          // Or choosing the same file again, after editing it, would do nothing.
          target.value = "";
        }}
      />
    </label>
  );
}
