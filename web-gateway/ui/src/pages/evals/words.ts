import type { Estimate, EvalSummary } from "@/api/types";
import { shortId } from "@/lib/format";
import { ENGINES, type Standing } from "@/lib/vocabulary";

export const STATES: Record<EvalSummary["state"], Standing> = {
  running: { label: "Running", tone: "busy" },
  interrupted: { label: "Interrupted", tone: "warn" },
  cancelled: { label: "Cancelled", tone: "plain" },
  finished: { label: "Finished", tone: "plain" },
};

export const percent = (share: number | null) =>
  share === null ? "–" : `${(100 * share).toFixed(1)}%`;

export const reward = (value: number | null) =>
  value === null ? "–" : value.toLocaleString("en", { maximumFractionDigits: 3 });

export const interval = ({ low, high }: Estimate) => `${percent(low)} to ${percent(high)}`;

export const evalName = ({ name, id }: EvalSummary) => name ?? `Evaluation ${shortId(id)}`;

export const engineName = ({ engine, model, agent }: EvalSummary) =>
  [agent?.[0], model].filter(Boolean).join(", ") ||
  (engine === "patch" ? "Predictions" : ENGINES[engine]);
