import parseDiff from "parse-diff";
import type { Span } from "./ansi";
import { highlight } from "./highlight";

export interface CodeLine {
  /** A note is a hunk's header, or the remark that a file lacks its last newline. */
  kind: "added" | "removed" | "kept" | "note";
  oldNumber?: number;
  newNumber?: number;
  spans: Span[];
}

export interface FileDiff {
  path: string;
  change: "added" | "deleted" | "modified";
  additions: number;
  deletions: number;
  hunks: parseDiff.Chunk[];
}

/** Undoes git's escapes in a name: a backslash before a quote, a backslash or a byte in octal. */
function unescapeName(name: string): string {
  return name.replace(/\\(["\\])|(?:\\[0-7]{3})+/g, (escapes, plain?: string) => {
    const bytes = escapes.split("\\").map((octal) => parseInt(octal, 8));
    return plain ?? new TextDecoder().decode(new Uint8Array(bytes.slice(1)));
  });
}

export function parseFiles(diff: string): FileDiff[] {
  return parseDiff(diff).map((file) => ({
    path: unescapeName((file.deleted ? file.from : file.to) ?? ""),
    change: file.new ? "added" : file.deleted ? "deleted" : "modified",
    additions: file.additions,
    deletions: file.deletions,
    hunks: file.chunks,
  }));
}

const note = (text: string): CodeLine => ({ kind: "note", spans: [{ text }] });

const isRemark = (change: parseDiff.Change) => change.content.startsWith("\\");

/** Each side of the hunk is highlighted whole, so that a string or a comment can span lines. */
function linesOfHunk({ content, changes }: parseDiff.Chunk, path: string): CodeLine[] {
  const sideWithout = (type: "add" | "del") => {
    const side = changes.filter((change) => change.type !== type && !isRemark(change));
    const spans = highlight(
      side.map((change) => change.content.slice(1)),
      path,
    );
    return new Map(side.map((change, index) => [change, spans[index]]));
  };
  const before = sideWithout("add");
  const after = sideWithout("del");

  const lines = changes.map((change): CodeLine => {
    const spans = after.get(change) ?? before.get(change);
    if (!spans) return note(change.content);
    if (change.type === "add") return { kind: "added", newNumber: change.ln, spans };
    if (change.type === "del") return { kind: "removed", oldNumber: change.ln, spans };
    return { kind: "kept", oldNumber: change.ln1, newNumber: change.ln2, spans };
  });
  return [note(content), ...lines];
}

export const linesOfFile = ({ hunks, path }: FileDiff) =>
  hunks.flatMap((hunk) => linesOfHunk(hunk, path));

const SIGN_COLOURS: Record<string, string | undefined> = {
  "+": "var(--green)",
  "-": "var(--red)",
  "@": "var(--blue)",
};

/** Text that may be no valid diff, as it is and numbered by its own lines, which errors cite. */
export function linesOfPatch(patch: string): CodeLine[] {
  return patch
    .replace(/\n$/, "")
    .split("\n")
    .map((text, index) => ({
      kind: "kept",
      newNumber: index + 1,
      spans: [{ text, style: { color: SIGN_COLOURS[text.charAt(0)] } }],
    }));
}

/** A piece of the file at `path`, all of one kind and with no numbers. */
export function linesOfText(text: string, path: string, kind: CodeLine["kind"]): CodeLine[] {
  if (text === "") return [];
  return highlight(text.replace(/\n$/, "").split("\n"), path).map((spans) => ({ kind, spans }));
}
