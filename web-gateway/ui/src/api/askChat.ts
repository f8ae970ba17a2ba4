import { api, bodyOf } from "./client";
import type { ChatEvent, ChatHistory, ProgramFile } from "./types";

/** The JSON lines of a stream, wherever its chunks happen to end. */
export async function* readLines(body: ReadableStream<BufferSource>): AsyncGenerator<ChatEvent> {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = chunk.value.split("\n");
    lines[0] = unfinished + (lines[0] ?? "");
    unfinished = lines.pop() ?? "";
    for (const line of lines) yield JSON.parse(line) as ChatEvent;
  }
}

/** Throws an ApiError if the question is refused. Aborting stops the model. */
export async function askChat(
  body: { prompt: string; history?: ChatHistory; files: ProgramFile[] },
  signal: AbortSignal,
) {
  const call = api.POST("/api/chat", { body, parseAs: "stream", signal });
  return readLines((await bodyOf(call)) as ReadableStream<BufferSource>);
}
