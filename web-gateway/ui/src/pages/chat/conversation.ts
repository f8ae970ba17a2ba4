// The conversation lives outside React, so an answer goes on while another page is shown. The
// server keeps nothing, so each question carries the history and the files.

import { useSyncExternalStore } from "react";
import { askChat } from "@/api/askChat";
import { ApiError, hasStatus } from "@/api/client";
import { healthQuery, queryClient } from "@/api/queries";
import { withEvent, writtenBy, type Conversation, type Ending, type Exchange } from "./exchange";
import { labelOf, readBase64, refusalOf, without, withWritten, type FileLabel } from "./files";
import {
  NEW_CHAT,
  restoreConversation,
  restoreDraft,
  saveConversation,
  saveDraft,
  type AtRisk,
} from "./saved";

const LOST: Ending = { kind: "failed", error: "The connection broke before the answer was whole." };

interface State extends Conversation {
  draft: string;
  isDraftAtRisk?: boolean;
  atRisk?: AtRisk;
  /** Why the files that were last offered are not all attached. */
  refusal?: string;
}

const listeners = new Set<() => void>();
let state: State = { ...restoreConversation(), draft: restoreDraft() };
let asking: AbortController | undefined;
let attaching = Promise.resolve();

function update(change: Partial<State>) {
  state = { ...state, ...change };
  listeners.forEach((listener) => listener());
}

const updateAndSave = (change: Partial<State>) =>
  update({ ...change, atRisk: saveConversation({ ...state, ...change }) });

addEventListener("pagehide", () => saveConversation(state));

/** Does nothing once the last exchange has ended. */
function updateOpenExchange(change: (exchange: Exchange) => Exchange) {
  const open = state.exchanges.at(-1);
  if (!open || open.ending) return;
  const last = change(open);
  const exchanges = state.exchanges.with(-1, last);
  // Programs keep their files just when the model remembers them.
  const files =
    last.ending?.kind === "done" ? withWritten(state.files, writtenBy(last)) : state.files;
  (last.ending ? updateAndSave : update)({ exchanges, files });
}

const end = (ending: Ending) => updateOpenExchange((exchange) => ({ ...exchange, ending }));

export async function ask(prompt: string, attachedBefore: FileLabel[] = []) {
  await attaching;
  stop();
  const { signal } = (asking = new AbortController());
  const attached = [...attachedBefore, ...state.files.filter(({ isNew }) => isNew).map(labelOf)];
  const files = state.files.map(({ name, base64 }) => ({ name, base64 }));
  const exchanges = [...state.exchanges, { prompt, attached, parts: [] }];
  update({ exchanges, files, refusal: undefined });
  let ending = LOST;
  try {
    for await (const event of await askChat({ prompt, history: state.history, files }, signal)) {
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
  const last = state.exchanges.at(-1);
  const isUnchanged = (label: FileLabel) =>
    state.files.some(({ name, isNew }) => name === label.name && !isNew);
  update({ exchanges: state.exchanges.slice(0, -1) });
  if (last) void ask(last.prompt, last.attached?.filter(isUnchanged));
}

export function clear() {
  stop();
  updateAndSave({ ...NEW_CHAT, history: undefined, refusal: undefined });
}

export const setDraft = (draft: string) => update({ draft, isDraftAtRisk: !saveDraft(draft) });

/** Gives the reason, if it is refused. One that is too large is never read. */
async function attachOne(file: File) {
  const refusal = refusalOf(file, state.files);
  if (refusal) return refusal;
  const base64 = await readBase64(file).catch(() => undefined);
  if (base64 === undefined) return `${file.name} cannot be read as a file.`;
  update({ files: [...without(state.files, file.name), { name: file.name, base64, isNew: true }] });
  return undefined;
}

export function attach(files: File[]) {
  attaching = attaching.then(async () => {
    const refusals = [];
    for (const file of files) refusals.push(await attachOne(file));
    const [first, ...more] = refusals.filter(Boolean);
    const others = more.length > 0 ? ` ${more.length} more could not be attached.` : "";
    updateAndSave({ refusal: first && first + others });
  });
}

export const detach = (name: string) =>
  updateAndSave({ files: without(state.files, name), refusal: undefined });

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const useChat = () => useSyncExternalStore(subscribe, () => state);
