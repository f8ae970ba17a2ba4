// A run's attempts, checks and patches as the rows of one timeline.
import type { Attempt, Check, Command, Engine, Run } from "@/api/types";
import type { Tone } from "@/lib/vocabulary";

export type StepState = Attempt["status"] | "done" | "patched";

export interface Step {
  key: string;
  title: string;
  state: StepState;
  /** In milliseconds since 1970. There is no end while it goes on. */
  start: number;
  end?: number;
  /** It was not run now, and its command is that of an earlier run. */
  cached?: boolean;
  /** It backs up the step above it. */
  nested?: boolean;
  /** The hunks that it undid. */
  subject?: string | null;
  /** How to read its result. */
  remark?: string;
  tests?: Attempt["tests"];
  argv?: string[];
  command?: Command;
  /** Set if the step is the attempt's own command. */
  attempt?: Attempt;
  patch?: Attempt["patch"];
}

export const STEP_TONES: Record<StepState, Tone> = {
  running: "busy",
  passed: "good",
  failed: "bad",
  error: "warn",
  done: "plain",
  patched: "patch",
};

const PHASES = {
  install: { title: "Install", command: "install", activity: "Installing the dependencies." },
  initial_test: {
    title: "Tests before",
    command: "test",
    activity: "Running the tests as they are.",
  },
  reproduce: {
    title: "Reproduce",
    command: "test",
    activity: "Running the new tests on the unchanged code.",
  },
  after_patch: {
    title: "Tests after",
    command: "test",
    activity: "Running the tests with the patch.",
  },
  build: { title: "Build", command: "build", activity: "Running the build." },
  solution: { title: "Solution", command: undefined, activity: "Working on the task." },
  verifier: { title: "Verifier", command: undefined, activity: "Running the task’s verifier." },
} as const;

const SIDES: Partial<Record<Attempt["phase"], string>> = {
  initial_test: "Tests at base",
  after_patch: "Tests at head",
};

const CHECKS: Record<Check["kind"], string> = {
  precompile: "Compile the tests",
  reinstall: "Install again",
  confirm_baseline: "Confirm before",
  confirm_candidate: "Confirm after",
  baseline_build: "Build before",
  without_change: "Without the change",
  old_tests: "Old tests, new code",
  without_hunk: "Without hunk",
  confirm_reproduction: "Confirm the failure",
  other_candidate: "Under the tests of",
  targets_first: "The targets first",
};

const PLANTED =
  "Tests that must fail are planted in a confirming run, so a failure here is expected.";

/** The runs whose exit code is neither good nor bad. */
const TRIALS: Partial<Record<Check["kind"], string>> = {
  confirm_baseline: PLANTED,
  confirm_candidate: PLANTED,
  without_change: "The new tests ran on the old code. Those that fail here need the change.",
  old_tests: "The tests ran as they were before the change. A failure shows changed behaviour.",
  without_hunk: "A test that fails here needs what was undone. The output is not kept.",
  confirm_reproduction: "Only the code's behaviour may decide the reproducing tests' result.",
  other_candidate: "The fix that passes most of the candidates' reproducing tests is chosen.",
};

const REMARKS: Partial<Record<Attempt["phase"], string>> = {
  reproduce: "The new tests must fail here, and because of the bug.",
  verifier: "Its reward decides, whatever its exit code.",
};

const THINKERS: Partial<Record<Engine, string>> = { model: "The model", agent: "The agent" };

const isTest = ({ phase }: Attempt) => PHASES[phase].command === "test";

const isBeforeFix = ({ phase }: Attempt) => phase === "initial_test" || phase === "reproduce";

/** Whether what follows this attempt is a test for the bug report, and no fix. */
const asksForTests = ({ issue }: Run, { phase, status }: Attempt) =>
  issue !== null && (phase === "initial_test" || (phase === "reproduce" && status !== "passed"));

function ranPart(command: Command, attempt: Attempt, cached: boolean) {
  const argv = [command.command, ...command.args];
  const start = Date.parse(cached ? attempt.createdAt : command.startedAt);
  return { argv, command, cached, start, end: cached ? start : Date.parse(command.finishedAt) };
}

function attemptStep(run: Run, attempt: Attempt): Step {
  const { title, command: name } = PHASES[attempt.phase];
  const [command] = attempt.commands;
  const step = {
    key: `${attempt.attemptNumber}`,
    title: (run.check && SIDES[attempt.phase]) ?? title,
    state: attempt.status,
    tests: attempt.tests,
    remark: REMARKS[attempt.phase],
    attempt,
  };
  if (command) return { ...step, ...ranPart(command, attempt, attempt.cached) };
  const begun = { ...step, argv: name && run.commands[name], start: Date.parse(attempt.createdAt) };
  if (name && attempt.status === "failed")
    return { ...begun, end: begun.start, remark: "It did not run." };
  // A Harbor task's model or agent has no command, and works until the verifier begins.
  const next = name ? undefined : run.attempts[run.attempts.indexOf(attempt) + 1];
  const until = next?.createdAt ?? (run.finalStatus && run.updatedAt);
  return { ...begun, end: until ? Date.parse(until) : undefined };
}

function checkSteps(attempt: Attempt): Step[] {
  return attempt.checks.flatMap(({ kind, round, subject, tests, command }, index) => {
    if (!command) return [];
    const cached =
      (kind === "precompile" || kind === "reinstall") && command.startedAt < attempt.createdAt;
    const remark = TRIALS[kind];
    const state = remark ? "done" : command.success ? "passed" : "failed";
    const again = round && remark !== PLANTED ? ", again" : "";
    const title = CHECKS[kind] + (round && round > 1 ? `, round ${round}` : again);
    return {
      key: `${attempt.attemptNumber}.${index}`,
      title,
      state,
      subject,
      remark,
      tests,
      nested: true,
      ...ranPart(command, attempt, cached),
    };
  });
}

/** Whether a model or an agent is, or was last, at work on this attempt's failure. */
function engineWasAsked(run: Run, attempt: Attempt): boolean {
  if (run.harbor || !(run.engine in THINKERS) || attempt !== run.attempts.at(-1)) return false;
  if (attempt.phase === "install" || attempt.status === "running") return false;
  const phase = asksForTests(run, attempt) ? "reproduce" : "after_patch";
  const isPrompt = attempt.status === "failed" || (run.issue !== null && isBeforeFix(attempt));
  return isPrompt && run.attempts.filter((one) => one.phase === phase).length + 1 < run.maxAttempts;
}

/** The engine's turn fills the time between a failure and the next attempt. */
function engineSteps(run: Run, attempt: Attempt, start: number): Step[] {
  const key = `${attempt.attemptNumber}.patch`;
  const next = run.attempts[run.attempts.indexOf(attempt) + 1];
  const until = next?.createdAt ?? (run.finalStatus ? run.updatedAt : undefined);
  const end = until === undefined ? undefined : Date.parse(until);
  const title = asksForTests(run, attempt) ? "New tests" : "Patch";
  if (attempt.patch) return [{ key, title, state: "patched", start, end, patch: attempt.patch }];
  if (!engineWasAsked(run, attempt)) return [];
  return [
    run.finalStatus
      ? {
          key,
          title: title === "Patch" ? "No new patch" : "No new tests",
          state: "done",
          start,
          end,
        }
      : { key, title, state: "running", start },
  ];
}

export function stepsOf(run: Run): Step[] {
  return run.attempts.flatMap((attempt) => {
    const steps = [attemptStep(run, attempt), ...checkSteps(attempt)];
    if (run.check) return steps;
    const ended = Math.max(...steps.map(({ start, end }) => end ?? start));
    return [...steps, ...engineSteps(run, attempt, ended)];
  });
}

/** What a run that has not ended is doing, as a sentence. */
export function currentActivity(run: Run): string {
  if (run.status === "queued") return "Waiting for its turn.";
  const last = run.attempts.at(-1);
  if (!last) return "Making a workspace.";
  if (engineWasAsked(run, last)) {
    const work = asksForTests(run, last) ? "a test that shows the bug" : "a patch";
    return `${THINKERS[run.engine] ?? ""} is working on ${work}.`;
  }
  if (last.phase === "after_patch" && last.status === "running" && last.commands.length > 0) {
    return run.check
      ? "Finding out which tests need the change."
      : "Confirming the result, with and without the patch.";
  }
  if (run.check && isTest(last)) return "Running the tests of both sides.";
  return PHASES[last.phase].activity;
}
