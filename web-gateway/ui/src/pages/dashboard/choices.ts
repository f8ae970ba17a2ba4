import type { Config, Engine, Runner, Source } from "@/api/types";
import type { Choice } from "@/components/Segmented";
import { asSentence } from "@/lib/format";
import { ENGINES, RUNNERS } from "@/lib/vocabulary";

export function sourceChoices(
  { allowCustomRepoPaths }: Config,
  { hasFixture }: { hasFixture: boolean },
): Choice<Source["type"]>[] {
  const unavailable = allowCustomRepoPaths
    ? undefined
    : "Local paths need ALLOW_CUSTOM_REPO_PATHS=true.";
  return [
    ...(hasFixture ? [{ value: "fixture" as const, label: "Sample" }] : []),
    { value: "upload", label: "Zip" },
    { value: "git", label: "Git URL" },
    { value: "localPath", label: "Local path", unavailable },
  ];
}

export function engineChoices(
  { model }: Config,
  { isFixture }: { isFixture: boolean },
): Choice<Engine>[] {
  const engines: Engine[] = ["patch", "model", "agent", "none"];
  if (isFixture) engines.unshift("reference");
  return engines.map((value) => ({
    value,
    label: ENGINES[value],
    unavailable:
      value === "model" && !model.configured ? `For a model, ${model.reason}.` : undefined,
  }));
}

export function runnerChoices({ tensorlake }: Config): Choice<Runner>[] {
  const unavailable = tensorlake.configured ? undefined : asSentence(tensorlake.reason);
  return [
    { value: "local", label: RUNNERS.local },
    { value: "tensorlake", label: RUNNERS.tensorlake, unavailable },
  ];
}
