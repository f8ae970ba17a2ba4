import { expect, test } from "vitest";
import { ApiError } from "@/api/client";
import type { RecalledRequest, Run } from "@/api/types";
import { adviceFor } from "@/pages/dashboard/advice";
import { newDraft, optionsOf, sourceOf, type Draft } from "@/pages/dashboard/draft";
import { problemsOf } from "@/pages/dashboard/problems";
import { draftOf } from "@/pages/dashboard/recalled";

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

const SHARED: RecalledRequest = {
  source: { type: "git", url: "https://a.test/b.git", ref: "next" },
  commands: { install: false, test: ["node", "-e", "a && 'b'"], build: ["make"] },
  timeouts: { test: 5 },
  directory: "web",
  env: { PLAIN: "a=b", EMPTY: "", ODD: ' "two\nlines" ' },
  toolchains: { python: ">=3.9" },
  image: "a.test/c:1",
  asOf: "2023-05-31",
  only: ["a.test.js"],
  junit: "out",
  targets: ["a > b", '"quoted"', "trailing "],
  protect: ["x/**"],
  allow: ["y"],
  hunks: 0,
  confirm: 0,
  cache: false,
  runBuildAfterTestsPass: true,
  runner: "tensorlake",
};
const FIX = { maxAttempts: 1, tolerateFailing: true, failFast: true };

test.each<RecalledRequest>([
  { ...FIX, engine: "patch", patch: "a\r\n", patchName: "a.diff" },
  { ...FIX, engine: "patch", edits: [{ path: "a", content: "b" }] },
  { ...FIX, engine: "agent", agent: ["codex"], model: "m", issue: "It fails.", candidates: 2 },
  { ...FIX, engine: "agent", agent: ["mine", "a b"], instruction: "Add." },
  { check: { base: "main", requireProof: true } },
  { check: { requireProof: false }, patch: "a" },
])("an earlier request is sent again as it was: %j", (own) => {
  const namedAgents = [{ name: "codex", refusal: null }];
  const draft = draftOf({ ...SHARED, ...own }, "", { namedAgents, defaultRunner: "local" });
  expect({ ...optionsOf(draft), source: sourceOf(draft) }).toEqual({ ...SHARED, ...own });
});

test("lists may be pasted with a byte order mark, CRLF and blank lines", () => {
  const sent = options({ targets: "\uFEFFa\r\n\r\n b \r\n", env: '\uFEFFA = "b c"\r\n' });
  expect([sent.targets, sent.env]).toEqual([["a", "b"], { A: "b c" }]);
});

test("each broken rule goes to its own field", () => {
  const fieldErrors = { asOf: ["asOf must be a date"], commands: ["the build command has a word"] };
  const error = new ApiError(400, { error: "", details: { formErrors: [], fieldErrors } });
  expect(problemsOf(error, newDraft("none", "local"))).toEqual([
    { field: "asOf", message: "Must be a date." },
    { field: "build", message: "The build command has a word." },
  ]);
});

test.each([
  ["To accept that, add --tolerate-failing, or: --target 'a'", ["tolerate-failing", "target"]],
  ["To run another, give --test, or in fixrunner.toml", ["test"]],
  ["The command node --test ended. A test that --target names does not pass.", []],
])("the flags that “%s” advises", (message, flags) => {
  expect(adviceFor({ message, warnings: [] }).map(({ flag }) => flag)).toEqual(flags);
});

test("only what was set aside is allowed, whatever a test's name advises", () => {
  const run = { evidence: { setAside: ["a[1].js"] } } as Run;
  const [advice] = adviceFor({ message: "It broke x: --allow '**'", warnings: [] });
  expect(advice?.change?.(newDraft("none", "local"), run)).toEqual({ allow: "./a\\[1].js" });
});
