// The tab's storage keeps the chat through a reload. It has room for a few megabytes.

import { readStored, store } from "@/lib/storage";
import { isCall, type Conversation, type Exchange } from "./exchange";

const KEY = "chat";
const DRAFT_KEY = "chat-draft";

export const NEW_CHAT: Conversation = { exchanges: [], files: [] };

/** What a reload would lose. */
export type AtRisk = "files" | "chat" | undefined;

export function restoreConversation(): Conversation {
  try {
    return { ...NEW_CHAT, ...(JSON.parse(readStored("sessionStorage", KEY) ?? "") as object) };
  } catch {
    return NEW_CHAT;
  }
}

const withoutWritten = (exchange: Exchange): Exchange => ({
  ...exchange,
  parts: exchange.parts.map((part) =>
    isCall(part) && part.result?.files
      ? {
          ...part,
          result: { ...part.result, files: undefined },
          lostFiles: part.result.files.map(({ name }) => name),
        }
      : part,
  ),
});

export function saveConversation({ exchanges: all, history, files }: Conversation): AtRisk {
  if (all.length === 0 && files.length === 0) {
    store("sessionStorage", KEY, undefined);
    return undefined;
  }
  const exchanges = all.map((each): Exchange => ({ ending: { kind: "stopped" }, ...each }));
  const fits = (what: Conversation) => store("sessionStorage", KEY, JSON.stringify(what));
  if (fits({ exchanges, history, files })) return undefined;
  return fits({ exchanges: exchanges.map(withoutWritten), history, files: [] }) ? "files" : "chat";
}

export const restoreDraft = () => readStored("sessionStorage", DRAFT_KEY) ?? "";

/** Says whether a reload would keep it. */
export const saveDraft = (draft: string) =>
  store("sessionStorage", DRAFT_KEY, draft || undefined) || !draft;
