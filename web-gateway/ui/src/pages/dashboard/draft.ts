// What the user has typed, and the request that it stands for.
import { split } from "shlex";
import type { Engine, Runner, RunOptions } from "@/api/types";

export interface Draft {
  goal: "fix" | "check";
  engine: Engine;
  patch: string;
  /** Of the file that the patch was read from. */
  patchName?: string;
  /** Where a check finds its change. */
  change: "patch" | "commits";
  base: string;
  hunks: string;
  requireProof: boolean;
  model: string;
  /** Of one that the server installs. Empty: `agent` is its command. */
  agentName: string;
  agent: string;
  instruction: string;
  issue: string;
  candidates: number;
  install: string;
  test: string;
  build: string;
  image: string;
  skipInstall: boolean;
  runBuild: boolean;
  maxAttempts: number;
  runner: Runner;
}

export interface DraftProps {
  draft: Draft;
  onChange: (change: Partial<Draft>) => void;
}

export const newDraft = (engine: Engine, runner: Runner): Draft => ({
  goal: "fix",
  engine,
  runner,
  patch: "",
  change: "patch",
  base: "",
  hunks: "20",
  requireProof: false,
  model: "",
  agentName: "",
  agent: "",
  instruction: "",
  issue: "",
  candidates: 1,
  install: "",
  test: "",
  build: "",
  image: "",
  skipInstall: false,
  runBuild: true,
  maxAttempts: 3,
});

const SHELL_OPERATORS = ["&&", "||", "|", ";", ">", ">>", "2>&1"];

/** The words of a command, or undefined if it is blank. Throws an Error that names the cause. */
function wordsOf(name: string, text: string): string[] | undefined {
  let words: string[];
  try {
    words = split(text);
  } catch {
    throw new Error(`The ${name} command has an unclosed quote, or ends in a backslash.`);
  }
  const unquoted = text.split(/\s+/);
  const operator = SHELL_OPERATORS.find((word) => words.includes(word) && unquoted.includes(word));
  if (operator) {
    throw new Error(
      `The ${name} command runs with no shell, so ${operator} cannot work in it. Put it in a script.`,
    );
  }
  return words.length > 0 ? words : undefined;
}

/** Only what the chosen engine uses is sent, whatever was typed for another. */
function engineOptions(draft: Draft): RunOptions {
  const task = {
    instruction: draft.instruction.trim() || undefined,
    issue: draft.issue.trim() || undefined,
    candidates: draft.candidates > 1 ? draft.candidates : undefined,
  };
  switch (draft.engine) {
    case "patch":
      return { patch: draft.patch, patchName: draft.patchName };
    case "model":
      return { model: draft.model.trim() || undefined, ...task };
    case "agent":
      return draft.agentName
        ? { agent: [draft.agentName], model: draft.model.trim() || undefined, ...task }
        : { agent: wordsOf("agent", draft.agent), ...task };
    case "reference":
    case "none":
      return {};
  }
}

function checkOptions({ change, patch, patchName, base, hunks, requireProof }: Draft): RunOptions {
  return {
    hunks: Number(hunks),
    ...(change === "patch"
      ? { check: { requireProof }, patch, patchName }
      : { check: { requireProof, base: base.trim() || undefined } }),
  };
}

export function optionsOf(draft: Draft): RunOptions {
  return {
    ...(draft.goal === "check"
      ? checkOptions(draft)
      : { engine: draft.engine, maxAttempts: draft.maxAttempts, ...engineOptions(draft) }),
    commands: {
      install: draft.skipInstall ? false : wordsOf("install", draft.install),
      test: wordsOf("test", draft.test),
      build: draft.runBuild ? wordsOf("build", draft.build) : false,
    },
    image: draft.image.trim() || undefined,
    runBuildAfterTestsPass: draft.runBuild,
    runner: draft.runner,
  };
}
