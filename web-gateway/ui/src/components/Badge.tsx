import type { ReactNode } from "react";
import type { RunHead } from "@/api/types";
import { standingOf, type Tone } from "@/lib/vocabulary";
import css from "./Badge.module.css";
import { ToneIcon } from "./ToneIcon";

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ReactNode }) {
  return (
    <span className={css.badge} data-tone={tone}>
      {children}
    </span>
  );
}

export function VerdictBadge({ run }: { run: Pick<RunHead, "status" | "verdict"> }) {
  const { tone, label } = standingOf(run);
  return (
    <Badge tone={tone}>
      <ToneIcon tone={tone} size={12} />
      {label}
    </Badge>
  );
}
