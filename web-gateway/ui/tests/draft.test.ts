import { expect, test } from "vitest";
import { newDraft, optionsOf, type Draft } from "@/pages/dashboard/draft";

const options = (change: Partial<Draft>) => optionsOf({ ...newDraft("none", "local"), ...change });

test("commands are split as a shell would, and blank ones are left to detection", () => {
  expect(options({ install: "  ", test: ` node -e "a && b" 'c d' ` }).commands).toEqual({
    test: ["node", "-e", "a && b", "c d"],
  });
});

test.each([
  ["npm test && npm run lint", /no shell, so && cannot/],
  ["node -e 'oops", /unclosed quote/],
])("%s is refused with its cause", (command, cause) => {
  expect(() => options({ test: command })).toThrow(cause);
});

test("what was typed for another engine or a skipped step is not sent", () => {
  const sent = options({ engine: "model", patch: "x", agent: "'", build: "'", runBuild: false });
  expect([sent.patch, sent.agent, sent.commands?.build]).toEqual([undefined, undefined, false]);
});

test("only a named agent is sent with a model", () => {
  const typed = { engine: "agent", agent: "mine --fast", model: "m" } as const;
  expect(options({ ...typed, agentName: "codex" })).toMatchObject({ agent: ["codex"], model: "m" });
  expect([options(typed).agent, options(typed).model]).toEqual([["mine", "--fast"], undefined]);
});

test("a check sends its patch or its base, and nothing of an engine", () => {
  const typed = { goal: "check", engine: "model", patch: "x", base: " main ", hunks: "0" } as const;
  const { check, patch, hunks, engine, maxAttempts } = options({ ...typed, change: "commits" });
  expect(check).toEqual({ base: "main", requireProof: false });
  expect([patch, hunks, engine, maxAttempts]).toEqual([undefined, 0, undefined, undefined]);
  const patched = options({ ...typed, change: "patch", requireProof: true });
  expect([patched.check, patched.patch]).toEqual([{ requireProof: true }, "x"]);
});
