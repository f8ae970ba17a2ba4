import type { ChatEvent, ChatHistory, ProgramResult } from "@/api/types";

export interface Words {
  block: string;
  text: string;
}

export type Call = Extract<ChatEvent, { t: "tool_start" }> & { result?: ProgramResult };

export type Ending =
  | { kind: "done"; notice?: string; cutShort: boolean }
  | { kind: "stopped" }
  | { kind: "failed"; error: string };

/** A question and what has come of it so far. */
export interface Exchange {
  prompt: string;
  parts: (Words | Call)[];
  ending?: Ending;
}

export interface Conversation {
  exchanges: Exchange[];
  /** What the model remembers: the exchanges that ended with `done`. */
  history?: ChatHistory;
}

export const isCall = (part: Words | Call): part is Call => "code" in part;

/** Keeps the identity of the parts that do not change, so that they are not drawn again. */
export function withEvent(exchange: Exchange, event: ChatEvent): Exchange {
  const { parts } = exchange;
  switch (event.t) {
    case "text_delta":
    case "text_reset": {
      const found = parts.findIndex((part) => !isCall(part) && part.block === event.block);
      const before = (parts[found] as Words | undefined)?.text ?? "";
      const words = {
        block: event.block,
        text: event.t === "text_delta" ? before + event.text : "",
      };
      return { ...exchange, parts: found < 0 ? [...parts, words] : parts.with(found, words) };
    }
    case "tool_start":
      return { ...exchange, parts: [...parts, event] };
    case "tool_end":
      return {
        ...exchange,
        parts: parts.map((part) =>
          isCall(part) && part.id === event.id ? { ...part, result: event } : part,
        ),
      };
    case "done":
      return {
        ...exchange,
        ending: { kind: "done", notice: event.notice, cutShort: !!event.stoppedBy },
      };
    case "error":
      return { ...exchange, ending: { kind: "failed", error: event.error } };
    default:
      return exchange;
  }
}
