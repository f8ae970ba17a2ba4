import type { EvalSummary } from "@/api/types";
import { Badge } from "@/components/Badge";
import { Spinner } from "@/components/ToneIcon";
import { STATES } from "./words";

export function StateBadge({ state }: Pick<EvalSummary, "state">) {
  return (
    <Badge tone={STATES[state].tone}>
      {state === "running" && <Spinner size={12} />}
      {STATES[state].label}
    </Badge>
  );
}
