import type { ChatEvent, ChatHistory, ProgramResult } from "@/api/types";
import type { ChatFile, FileLabel } from "./files";

export interface Words {
  block: string;
  text: string;
}

export type Call = Extract<ChatEvent, { t: "tool_start" }> & {
  result?: ProgramResult;
  /** The names of what it wrote, once a reload has lost the content. */
  lostFiles?: string[];
};

export type Ending =
  | { kind: "done"; notice?: string; cutShort: boolean }
  | { kind: "stopped" }
  | { kind: "failed"; error: string };

/** A question and what has come of it so far. */
export interface Exchange {
  prompt: string;
  attached?: FileLabel[];
  parts: (Words | Call)[];
  /** Why the model is being called again, until it answers. */
  retrying?: string;
  ending?: Ending;
}

export interface Conversation {
  exchanges: Exchange[];
  /** What the model remembers: the exchanges that ended with `done`. */
  history?: ChatHistory;
  files: ChatFile[];
}

export const isCall = (part: Words | Call): part is Call => "code" in part;

export const writtenBy = ({ parts }: Exchange) =>
  parts.filter(isCall).flatMap((call) => call.result?.files ?? []);

/** The model's words, as it wrote them. */
export const answerOf = ({ parts }: Exchange) =>
  parts.flatMap((part) => (isCall(part) || !part.text.trim() ? [] : part.text)).join("\n\n");

/** Keeps the identity of the parts that do not change, so that they are not drawn again. */
export function withEvent(earlier: Exchange, event: ChatEvent): Exchange {
  const exchange = { ...earlier, retrying: event.t === "retry" ? event.notice : undefined };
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
