// A transcript's entries, grouped as they are read.
import type { ToolCall, TranscriptEntry } from "@/api/types";

export interface ToolUse {
  call: ToolCall;
  /** Absent while the tool runs. */
  result?: TranscriptEntry;
}

export interface Entry extends TranscriptEntry {
  /** The run began again here, for all of its candidates. */
  isRestart?: true;
}

export interface Turn extends Entry {
  uses: ToolUse[];
  /** It sets the work, where other words to the engine are feedback on it. */
  isTask: boolean;
}

export const restartAfter = (last: Entry, cause: string | null): Entry => ({
  ...last,
  kind: "notice",
  text: `The run began again here${cause ? `: ${cause}` : ""}.`,
  toolCalls: [],
  isRestart: true,
});

/** Puts each tool's result with its call, and joins the pieces of an agent's log. */
export function turnsOf(entries: Entry[]): Turn[] {
  const turns: Turn[] = [];
  // Some servers use the same ids in every reply, so only the last reply's calls are looked at.
  let open: ToolUse[] = [];
  let hasTask = false;
  for (const entry of entries) {
    const last = turns.at(-1);
    const answered = open.find(({ call, result }) => !result && call.id === entry.toolCallId);
    if (entry.kind === "tool_result" && answered) {
      answered.result = entry;
    } else if (entry.kind === "agent_output" && last?.kind === "agent_output") {
      last.text += entry.text;
    } else {
      const uses = entry.toolCalls.map((call) => ({ call }));
      if (entry.kind === "model") open = uses;
      turns.push({ ...entry, uses, isTask: !hasTask || entry.text.startsWith("# Phase ") });
      if (entry.kind === "user") hasTask = true;
      if (entry.isRestart) hasTask = false;
    }
  }
  return turns;
}

/** The arguments of a call that are strings. A model may send anything. */
export function argumentsOf(call: ToolCall): Record<string, string | undefined> {
  try {
    const entries = Object.entries(JSON.parse(call.arguments) as object);
    return Object.fromEntries(entries.filter(([, value]) => typeof value === "string"));
  } catch {
    return {};
  }
}
