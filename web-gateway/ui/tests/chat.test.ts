import { expect, test } from "vitest";
import { readLines } from "@/api/askChat";
import type { ChatEvent } from "@/api/types";
import { withEvent, type Exchange } from "@/pages/chat/exchange";

const delta = (block: string, text: string): ChatEvent => ({ t: "text_delta", block, text });
const after = (events: ChatEvent[]) =>
  events.reduce<Exchange>(withEvent, { prompt: "?", parts: [] });

test("lines are whole wherever a chunk ends, also inside a character", async () => {
  const events = [delta("0-0", "é 😀\n"), delta("0-0", "b")];
  const bytes = new TextEncoder().encode(
    events.map((event) => JSON.stringify(event) + "\n").join(""),
  );
  for (let cut = 0; cut <= bytes.length; cut++) {
    const body = new ReadableStream<BufferSource>({
      start(controller) {
        controller.enqueue(bytes.slice(0, cut));
        controller.enqueue(bytes.slice(cut));
        controller.close();
      },
    });
    const read = [];
    for await (const event of readLines(body)) read.push(event);
    expect(read).toEqual(events);
  }
});

test("a reset voids only its own block", () => {
  const reset: ChatEvent = { t: "text_reset", block: "1-0" };
  const events = [
    delta("0-0", "a"),
    delta("1-0", "b"),
    reset,
    delta("1-0", "c"),
    delta("1-0", "d"),
  ];
  expect(after(events).parts).toEqual([
    { block: "0-0", text: "a" },
    { block: "1-0", text: "cd" },
  ]);
});

test("a retry is shown until the model is heard again", () => {
  const retry: ChatEvent = { t: "retry", notice: "500" };
  expect(after([retry]).retrying).toBe("500");
  expect(after([retry, delta("0-0", "a")]).retrying).toBeUndefined();
});
