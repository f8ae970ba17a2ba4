import type { Config, Engine, Runner } from "@/api/types";
import type { Choice } from "@/components/Segmented";
import { asSentence } from "@/lib/format";
import { ENGINES, RUNNERS } from "@/lib/vocabulary";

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
