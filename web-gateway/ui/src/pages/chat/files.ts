import type { ProgramFile } from "@/api/types";
import { formatBytes } from "@/lib/format";

// The server's limits.
const MAX_FILES = 32;
const MAX_BYTES = 16 << 20;
const MAX_NAME_BYTES = 255;

export const FILE_LIMITS = `${MAX_FILES} files and ${MAX_BYTES >> 20} MiB in all`;

export interface FileLabel {
  name: string;
  size: number;
}

/** One that the chat's programs can read. */
export interface ChatFile extends ProgramFile {
  /** It goes with the next question for the first time. */
  isNew?: boolean;
}

export const utf8Size = (text: string) => new Blob([text]).size;

export const labelOf = ({ name, base64 }: ProgramFile): FileLabel => ({
  name,
  size: (base64.length / 4) * 3 - (/=*$/.exec(base64.slice(-2))?.[0].length ?? 0),
});

export const without = (files: ChatFile[], name: string) =>
  files.filter((file) => file.name !== name);

/** Why a file cannot join the others, where it would replace one of its name. */
export function refusalOf({ name, size }: FileLabel, files: ChatFile[]): string | undefined {
  const others = without(files, name).map(labelOf);
  const bytes = others.reduce((sum, other) => sum + other.size, size);
  if (/[\\/\p{Cc}]/u.test(name) || utf8Size(name) > MAX_NAME_BYTES) {
    return `${name} needs a shorter or plainer name.`;
  }
  if (others.length < MAX_FILES && bytes <= MAX_BYTES) return undefined;
  return `${name} (${formatBytes(size)}) does not fit: a chat holds ${FILE_LIMITS}.`;
}

/** As on the server, what does not fit is left out, and so is its older version. */
export const withWritten = (files: ChatFile[], written: ProgramFile[]) =>
  written.reduce((kept: ChatFile[], file) => {
    const others = without(kept, file.name);
    return refusalOf(labelOf(file), others) ? others : [...others, file];
  }, files);

export const readBase64 = (file: Blob) =>
  new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).split(";base64,")[1] ?? "");
    reader.onerror = reject;
    reader.readAsDataURL(file);
  });

function bytesOf(base64: string) {
  const binary = atob(base64);
  return new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
}

/** Its first kilobytes, if they are text. */
export function startOf({ base64 }: ProgramFile, bytes: number): string | undefined {
  const start = base64.slice(0, Math.floor(bytes / 3) * 4);
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytesOf(start), { stream: true });
    if (text.includes("\0")) return undefined;
    return start.length < base64.length ? `${text}…` : text;
  } catch {
    return undefined;
  }
}

/** A blob's address has this page's origin, so its type is one that no browser shows. */
export function download({ name, base64 }: ProgramFile) {
  const href = URL.createObjectURL(
    new Blob([bytesOf(base64)], { type: "application/octet-stream" }),
  );
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}
