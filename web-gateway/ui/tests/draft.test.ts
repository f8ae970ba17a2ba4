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
