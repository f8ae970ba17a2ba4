// The draft that gives an earlier run's request again: the reverse of `optionsOf`.
import { join } from "shlex";
import type { Config, RecalledRequest } from "@/api/types";
import { hasHistory, newDraft, type Draft } from "./draft";
import { writeList, writePairs } from "./typed";

const writeWords = (argv: string[] | false | undefined) => (argv ? join(argv) : "");

const writeNumber = (number: number | undefined) => number?.toString() ?? "";

function sourcePart({ source }: RecalledRequest, filename: string): Partial<Draft> {
  switch (source?.type) {
    case undefined:
      return {};
    case "fixture":
      return { sourceType: source.type, fixtureId: source.fixtureId };
    case "upload":
      return { upload: { uploadId: source.uploadId, filename } };
    case "git":
      return { sourceType: source.type, url: source.url, ref: source.ref ?? "" };
    case "localPath":
      return { sourceType: source.type, path: source.path };
  }
}

export function draftOf(
  request: RecalledRequest,
  uploadName: string,
  { namedAgents, defaultRunner }: Pick<Config, "namedAgents" | "defaultRunner">,
): Draft {
  const { source, check, commands = {}, timeouts = {}, patch, edits } = request;
  const blank = newDraft(request.engine ?? "patch", request.runner ?? defaultRunner);
  const sides = typeof check === "object" ? check : {};
  const agent = writeWords(request.agent);
  const isNamed = namedAgents.some(({ name }) => name === agent);
  const readsCommits = patch === undefined && !edits && source && hasHistory(source.type);
  return {
    ...blank,
    ...sourcePart(request, uploadName),
    goal: check ? "check" : "fix",
    patch: patch ?? "",
    patchName: request.patchName,
    edits,
    change: readsCommits ? "commits" : "patch",
    base: sides.base ?? "",
    requireProof: sides.requireProof ?? false,
    model: request.model ?? "",
    agentName: isNamed ? agent : "",
    agent: isNamed ? "" : agent,
    instruction: request.instruction ?? "",
    issue: request.issue ?? "",
    candidates: request.candidates ?? blank.candidates,
    install: writeWords(commands.install),
    test: writeWords(commands.test),
    build: writeWords(commands.build),
    image: request.image ?? "",
    skipInstall: commands.install === false,
    runBuild: commands.build !== false && request.runBuildAfterTestsPass !== false,
    maxAttempts: request.maxAttempts ?? blank.maxAttempts,
    targets: writeList(request.targets),
    only: writeList(request.only),
    junit: request.junit ?? "",
    tolerateFailing: request.tolerateFailing ?? false,
    failFast: request.failFast ?? false,
    protect: writeList(request.protect),
    allow: writeList(request.allow),
    // The server fills in its default.
    confirm: request.confirm === 1 ? "" : writeNumber(request.confirm),
    hunks: writeNumber(request.hunks),
    directory: request.directory ?? "",
    toolchains: writePairs(request.toolchains),
    env: writePairs(request.env),
    asOf: request.asOf ?? "",
    cache: request.cache ?? true,
    installTimeout: writeNumber(timeouts.install),
    testTimeout: writeNumber(timeouts.test),
    buildTimeout: writeNumber(timeouts.build),
  };
}
