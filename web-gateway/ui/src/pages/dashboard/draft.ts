// What the user has typed, and the request that it stands for.
import type { Engine, Runner, RunOptions, Source } from "@/api/types";
import { readList, readNumber, readPairs, readText, readWords } from "./typed";

/** What lies under the fold, as it is at first. */
export const ADVANCED = {
  targets: "",
  only: "",
  junit: "",
  tolerateFailing: false,
  failFast: false,
  protect: "",
  allow: "",
  confirm: "",
  hunks: "",
  directory: "",
  toolchains: "",
  env: "",
  asOf: "",
  cache: true,
  installTimeout: "",
  testTimeout: "",
  buildTimeout: "",
};

type Advanced = typeof ADVANCED;

export interface Draft extends Advanced {
  sourceType: Source["type"];
  fixtureId: string;
  /** Once the server has it. */
  upload?: { uploadId: string; filename: string; size?: number };
  url: string;
  ref: string;
  path: string;
  goal: "fix" | "check";
  engine: Engine;
  patch: string;
  /** Of the file that the patch was read from. */
  patchName?: string;
  /** Whole files that an earlier run was given. They stand in for a blank patch. */
  edits?: RunOptions["edits"];
  /** Where a check finds its change. */
  change: "patch" | "commits";
  base: string;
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

/** A control's `name` is its key in the draft. */
export type FieldName = keyof Draft;

export interface DraftProps {
  draft: Draft;
  errors: Partial<Record<FieldName, string>>;
  onChange: (change: Partial<Draft>) => void;
}

/** The properties that tie a field to the draft. */
export const bind = <Name extends FieldName>(form: DraftProps, name: Name) => ({
  name,
  value: form.draft[name],
  error: form.errors[name],
  onChange: (value: Draft[Name]) => form.onChange({ [name]: value }),
});

export const newDraft = (engine: Engine, runner: Runner): Draft => ({
  ...ADVANCED,
  sourceType: "upload",
  fixtureId: "",
  url: "",
  ref: "",
  path: "",
  goal: "fix",
  engine,
  runner,
  patch: "",
  change: "patch",
  base: "",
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

export const hasHistory = (type: Source["type"]) => type === "git" || type === "localPath";

export function sourceOf({ sourceType: type, fixtureId, upload, url, ref, path }: Draft): Source {
  switch (type) {
    case "fixture":
      return { type, fixtureId };
    case "git":
      return { type, url: url.trim(), ref: readText(ref) };
    case "localPath":
      return { type, path: path.trim() };
    case "upload":
      if (!upload) throw new Error("Choose a zip of your repository first.");
      return { type, uploadId: upload.uploadId };
  }
}

const changeOptions = ({ patch, patchName, edits }: Draft): RunOptions =>
  edits && !patch ? { edits } : { patch, patchName };

/** Only what the chosen engine uses is sent, whatever was typed for another. */
function engineOptions(draft: Draft): RunOptions {
  const task = {
    instruction: readText(draft.instruction),
    issue: readText(draft.issue),
    candidates: draft.candidates > 1 ? draft.candidates : undefined,
  };
  switch (draft.engine) {
    case "patch":
      return changeOptions(draft);
    case "model":
      return { model: readText(draft.model), ...task };
    case "agent":
      return draft.agentName
        ? { agent: [draft.agentName], model: readText(draft.model), ...task }
        : { agent: readWords("agent", draft.agent), ...task };
    case "reference":
    case "none":
      return {};
  }
}

function goalOptions(draft: Draft): RunOptions {
  const { engine, maxAttempts, tolerateFailing, failFast, requireProof } = draft;
  if (draft.goal === "fix") {
    return { engine, maxAttempts, tolerateFailing, failFast, ...engineOptions(draft) };
  }
  return draft.change === "patch"
    ? { check: { requireProof }, ...changeOptions(draft) }
    : { check: { requireProof, base: readText(draft.base) } };
}

function timeoutsOf(draft: Draft): RunOptions["timeouts"] {
  const timeouts = {
    install: readNumber("installTimeout", draft.installTimeout),
    test: readNumber("testTimeout", draft.testTimeout),
    build: readNumber("buildTimeout", draft.buildTimeout),
  };
  return Object.values(timeouts).some((seconds) => seconds !== undefined) ? timeouts : undefined;
}

/** What is blank is left out, so that the source's fixrunner.toml can give it. */
export function optionsOf(draft: Draft): RunOptions {
  return {
    ...goalOptions(draft),
    commands: {
      install: draft.skipInstall ? false : readWords("install", draft.install),
      test: readWords("test", draft.test),
      build: draft.runBuild ? readWords("build", draft.build) : false,
    },
    image: readText(draft.image),
    runBuildAfterTestsPass: draft.runBuild,
    runner: draft.runner,
    targets: readList(draft.targets),
    only: readList(draft.only),
    junit: readText(draft.junit),
    protect: readList(draft.protect),
    allow: readList(draft.allow),
    confirm: readNumber("confirm", draft.confirm),
    hunks: readNumber("hunks", draft.hunks),
    directory: readText(draft.directory),
    toolchains: readPairs("toolchains", draft.toolchains),
    env: readPairs("env", draft.env),
    asOf: readText(draft.asOf),
    cache: draft.cache,
    timeouts: timeoutsOf(draft),
  };
}
