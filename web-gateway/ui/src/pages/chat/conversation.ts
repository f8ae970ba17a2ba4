// The conversation lives outside React, so an answer goes on while another page is shown. The tab's
// storage keeps it through a reload. The server keeps nothing.

import { useSyncExternalStore } from "react";
import { askChat } from "@/api/askChat";
import { ApiError, hasStatus } from "@/api/client";
import { healthQuery, queryClient } from "@/api/queries";
import { withEvent, type Conversation, type Ending, type Exchange } from "./exchange";

const STORAGE_KEY = "chat";
const LOST: Ending = { kind: "failed", error: "The connection broke before the answer was whole." };

const listeners = new Set<() => void>();
let conversation = restore();
let asking: AbortController | undefined;

function restore(): Conversation {
  try {
    return JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "") as Conversation;
  } catch {
    return { exchanges: [] };
  }
}

function save() {
  const exchanges = conversation.exchanges.map((each) => ({
    ending: { kind: "stopped" },
    ...each,
  }));
  try {
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ ...conversation, exchanges }));
  } catch {
    // Storage is full or forbidden, so the conversation lasts only until a reload.
  }
}
addEventListener("pagehide", save);

function update(change: Partial<Conversation>) {
  conversation = { ...conversation, ...change };
  listeners.forEach((listener) => listener());
}

/** Does nothing once the last exchange has ended. */
function updateOpenExchange(change: (exchange: Exchange) => Exchange) {
  const last = conversation.exchanges.at(-1);
  if (last && !last.ending) update({ exchanges: conversation.exchanges.with(-1, change(last)) });
}

const end = (ending: Ending) => updateOpenExchange((exchange) => ({ ...exchange, ending }));

export async function ask(prompt: string) {
  stop();
  const { signal } = (asking = new AbortController());
  update({ exchanges: [...conversation.exchanges, { prompt, parts: [] }] });
  let ending = LOST;
  try {
    for await (const event of await askChat(prompt, conversation.history, signal)) {
      if (signal.aborted) return;
      if (event.t === "done") update({ history: event.history });
      updateOpenExchange((exchange) => withEvent(exchange, event));
    }
  } catch (error) {
    if (error instanceof ApiError) ending = { kind: "failed", error: error.message };
    if (hasStatus(error, 401)) void queryClient.invalidateQueries(healthQuery);
  }
  if (!signal.aborted) end(ending);
}

export function stop() {
  asking?.abort();
  end({ kind: "stopped" });
}

/** Asks the last question again, in its place. */
export function retry() {
  const last = conversation.exchanges.at(-1);
  update({ exchanges: conversation.exchanges.slice(0, -1) });
  if (last) void ask(last.prompt);
}

export function clear() {
  stop();
  update({ exchanges: [], history: undefined });
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const useExchanges = () => useSyncExternalStore(subscribe, () => conversation.exchanges);
