import { expect, test } from "vitest";
import type { TranscriptEntry } from "@/api/types";
import { argumentsOf, turnsOf } from "@/pages/run/turns";

const entry = (part: Partial<TranscriptEntry>) =>
  ({ text: "", toolCalls: [], ...part }) as TranscriptEntry;
const call = { id: "0", name: "bash", arguments: "{}" };

test("a result goes to its call, even if ids repeat", () => {
  const asked = entry({ kind: "model", toolCalls: [call] });
  const answer = (text: string) => entry({ kind: "tool_result", toolCallId: "0", text });
  const turns = turnsOf([asked, answer("first"), asked, answer("second"), asked]);
  expect(turns.map(({ uses }) => uses[0]?.result?.text)).toEqual(["first", "second", undefined]);
});

test("an agent's pieces are joined, and the entries are left as they were", () => {
  const pieces = ["a", "b"].map((text) => entry({ kind: "agent_output", text }));
  expect(turnsOf(pieces).map(({ text }) => text)).toEqual(["ab"]);
  expect(pieces[0]?.text).toBe("a");
});

test.each(["{oops", "null", '{"command": 5}'])("the arguments %s give no command", (text) => {
  expect(argumentsOf({ ...call, arguments: text }).command).toBeUndefined();
});
