// The words and tones in which the pages speak of the API's values.
import type { Engine, Isolation, RunHead, Runner, Verdict } from "@/api/types";

/** Picks a colour, as the `data-tone` of an element. See theme.css. */
export type Tone = "good" | "bad" | "warn" | "busy" | "patch" | "plain";

export interface Standing {
  label: string;
  tone: Tone;
}

export const VERDICTS: Record<Verdict, Standing> = {
  fixed: { label: "Fixed", tone: "good" },
  already_passing: { label: "Already passing", tone: "good" },
  unproven: { label: "Unproven", tone: "plain" },
  not_reproduced: { label: "Not reproduced", tone: "bad" },
  not_fixed: { label: "Not fixed", tone: "bad" },
  regressed: { label: "Regressed", tone: "bad" },
  tampered: { label: "Tampered", tone: "bad" },
  flaky: { label: "Flaky", tone: "warn" },
  no_patch: { label: "No patch", tone: "bad" },
  patch_rejected: { label: "Patch rejected", tone: "bad" },
  install_failed: { label: "Install failed", tone: "bad" },
  build_failed: { label: "Build failed", tone: "bad" },
  no_reward: { label: "No reward", tone: "warn" },
  infra_error: { label: "Infrastructure error", tone: "warn" },
  cancelled: { label: "Cancelled", tone: "plain" },
};

export function standingOf({ status, verdict }: Pick<RunHead, "status" | "verdict">): Standing {
  // A check may be asked to require proof.
  if (verdict === "unproven" && status === "failed") return { ...VERDICTS[verdict], tone: "bad" };
  if (verdict) return VERDICTS[verdict];
  if (status === "queued") return { label: "Queued", tone: "plain" };
  return { label: "Running", tone: "busy" };
}

export const ENGINES: Record<Engine, string> = {
  reference: "Recorded fix",
  patch: "Your patch",
  model: "Model",
  agent: "Agent",
  none: "Tests only",
};

export const RUNNERS: Record<Runner, string> = { local: "Local", tensorlake: "Tensorlake" };

export const ISOLATIONS: Record<Isolation, Standing> = {
  sandbox: { label: "Sandbox", tone: "good" },
  microvm: { label: "MicroVM", tone: "good" },
  none: { label: "Not isolated", tone: "warn" },
};

/** The change that a run judges, if it has a name. */
export const changeName = ({ check, patchName }: RunHead) =>
  patchName ?? (check && `${check.head} against ${check.base}`);

export function sourceName({ source, uploadName, evaluation }: RunHead): string {
  if (evaluation)
    return `${evaluation.taskId}, ${evaluation.sample ? `sample ${evaluation.sample}` : "check"}`;
  switch (source.type) {
    case "fixture":
      return source.fixtureId;
    case "upload":
      return uploadName ?? "Uploaded source";
    case "localPath":
      return source.path;
    case "git":
      return source.url.replace(/^https:\/\//, "") + (source.ref ? ` @ ${source.ref}` : "");
  }
}
