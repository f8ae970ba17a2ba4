// Which field a refusal is about.
import { ApiError } from "@/api/client";
import { asSentence } from "@/lib/format";
import { ADVANCED, type Draft, type FieldName } from "./draft";
import { Refusal } from "./typed";

export interface Problem {
  /** It may name no control of the form. */
  field?: string;
  message: string;
}

const STEPS = ["install", "test", "build"] as const;

/** The server names the key of a value that breaks a rule. Other refusals are known by their words. */
const WORDINGS: [RegExp, FieldName][] = [
  [/^the install timeout|INSTALL_TIMEOUT_SECONDS allows$/, "installTimeout"],
  [/^the test timeout|TEST_TIMEOUT_SECONDS allows$/, "testTimeout"],
  [/^the build timeout|BUILD_TIMEOUT_SECONDS allows$/, "buildTimeout"],
  [/^the install command/, "install"],
  [/^the build command/, "build"],
  [/^the directory |Choose one with --directory/, "directory"],
  [/^the test command|^no test command was found/, "test"],
  [/^env may not set/, "env"],
  [/^Image not allowed|^the image /, "image"],
  [/^check\.base|the base "|with --base|a nearer --base/, "base"],
  [/is not the name of a branch|it has no commit|has no branch, tag or commit/, "ref"],
  [/git URL|^cannot fetch/, "url"],
];

function fieldByWords(message: string, draft: Draft): FieldName | undefined {
  const program = /^Command not allowed: (.+)\. ALLOWED_COMMANDS/.exec(message)?.[1];
  if (program === undefined) return WORDINGS.find(([words]) => words.test(message))?.[1];
  // If none of those that were typed starts with it, it was detected.
  return [...STEPS, "agent" as const].find((name) => draft[name].trim().startsWith(program));
}

export function problemsOf(error: Error, draft: Draft): Problem[] {
  const { message } = error;
  if (error instanceof Refusal) return [{ field: error.field, message }];
  const byKey = Object.entries(error instanceof ApiError ? error.fieldErrors : {});
  if (byKey.length === 0) {
    return [{ field: fieldByWords(message, draft), message: asSentence(message) }];
  }
  return byKey.map(([key, messages]) => ({
    field: key in draft ? key : fieldByWords(messages[0] ?? "", draft),
    // An advanced field's label says what the key would.
    message: messages
      .map((one) => asSentence(key in ADVANCED ? one.replace(new RegExp(`^${key} `), "") : one))
      .join(" "),
  }));
}
