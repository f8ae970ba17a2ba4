// What the evidence says of a diff's lines, and where in the diff that goes.
import type { Evidence, Hunk } from "@/api/types";
import type { CodeLine } from "./diff";
import type { Standing } from "./vocabulary";

/** A file of the diff, or a line of it as it is with the change. */
export interface Place {
  path: string;
  line?: number;
}

export interface Mark extends Standing {
  path: string;
  line: number;
  /** The lines that it is about, in words. */
  extent: string;
  detail?: string;
  tests?: string[];
  /** Unset if it is about one line. */
  hunk?: Hunk;
}

export const HUNK_STATES: Record<Hunk["state"], Standing & { detail?: string }> = {
  needed: { label: "Needed", tone: "good" },
  needed_to_load: {
    label: "Needed to load",
    tone: "good",
    detail: "Without it the code does not load, or the tests do not finish.",
  },
  untested: { label: "Needed by no test", tone: "warn", detail: "All still pass without it." },
  passed_over: { label: "Passed over", tone: "plain", detail: "It changes no code." },
  not_tried: { label: "Not tried", tone: "plain" },
};

export function extentOf({ line, lines = 1 }: { line: number; lines?: number }): string {
  if (lines === 0) return `deletion at line ${line}`;
  return lines === 1 ? `line ${line}` : `lines ${line}–${line + lines - 1}`;
}

export function marksByPath(evidence: Pick<Evidence, "hunks" | "suspicious"> | null) {
  const marks = new Map<string, Mark[]>();
  function add(mark: Omit<Mark, "extent">) {
    const others = marks.get(mark.path) ?? [];
    others.push({ ...mark, extent: extentOf(mark.hunk ?? mark) });
    marks.set(mark.path, others);
  }
  for (const hunk of evidence?.hunks ?? []) {
    const { path, line, state, neededBy } = hunk;
    add({ ...HUNK_STATES[state], path, line, hunk, tests: neededBy });
  }
  for (const { path, line, reason } of evidence?.suspicious ?? []) {
    add({ label: "Suspicious", tone: "warn", path, line, detail: reason });
  }
  return marks;
}

/** The first line of the new side that a hunk holds, or that follows what it deletes. */
function startOf({ line, lines, oldLine }: Hunk): number {
  // A deletion names the line before it, and names line 1 too if there is none.
  return lines > 0 || (line === 1 && oldLine <= 1) ? line : line + 1;
}

/** Puts a hunk's mark above its first changed line, and a line's mark below that line. */
export function withMarks(lines: CodeLine[], marks: Mark[]): (CodeLine | Mark)[] {
  // Marks come in no order. Those that are left are kept last first, for popping.
  const above = marks
    .flatMap((mark) => (mark.hunk ? [{ mark, start: startOf(mark.hunk) }] : []))
    .sort((a, b) => b.start - a.start);
  const below = marks.filter((mark) => !mark.hunk).sort((a, b) => b.line - a.line);

  const rows: (CodeLine | Mark)[] = [];
  let next = 1;
  for (const line of lines) {
    const position = line.newNumber ?? next;
    if (line.kind === "added" || line.kind === "removed") {
      for (let top; (top = above.at(-1)) && top.start <= position; above.pop()) rows.push(top.mark);
    }
    rows.push(line);
    if (line.newNumber === undefined) continue;
    for (let top; (top = below.at(-1)) && top.line <= position; below.pop()) rows.push(top);
    next = position + 1;
  }
  return [...rows, ...above.map(({ mark }) => mark).reverse(), ...below.reverse()];
}

export const isMark = (row: CodeLine | Mark): row is Mark => "extent" in row;

/** The row that a link leads to: a mark of that line, else the nearest line from there on. */
export function rowOf(rows: (CodeLine | Mark)[], line = 0): number {
  const marked = rows.findIndex((row) => isMark(row) && row.line === line);
  if (marked >= 0) return marked;
  const shown = rows.findIndex((row) => !isMark(row) && (row.newNumber ?? 0) >= line);
  return shown >= 0 ? shown : rows.length - 1;
}

export function hashOf({ path, line }: Place): string {
  return `#${new URLSearchParams({ path, ...(line && { line: `${line}` }) }).toString()}`;
}

export function placeOf(hash: string): Place | undefined {
  const parts = new URLSearchParams(hash.slice(1));
  const path = parts.get("path");
  return path ? { path, line: Number(parts.get("line")) || undefined } : undefined;
}
