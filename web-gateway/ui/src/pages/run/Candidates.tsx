import { useId } from "react";
import type { Candidate, Run } from "@/api/types";
import { Badge, VerdictBadge } from "@/components/Badge";
import { Panel } from "@/components/Panel";
import { counted } from "@/lib/format";
import css from "./Candidates.module.css";

interface Props {
  run: Run;
  shown: Candidate;
  onShow: (number: number) => void;
}

function factsOf({ changedLines, otherTests, otherTestsPassed }: Candidate): string {
  const facts = [
    changedLines > 0 && counted(changedLines, "line"),
    otherTests > 0 && `passes ${otherTestsPassed} of ${counted(otherTests, "test")} of the others`,
  ];
  return facts.filter(Boolean).join(" · ");
}

/** Lists the engines that worked side by side, and picks the one that the page shows. */
export function Candidates({ run, shown, onShow }: Props) {
  const name = useId();
  return (
    <Panel title="Candidates" note={`What follows is candidate ${shown.number}'s`}>
      {run.candidates.map((candidate) => (
        <label key={candidate.number} className={css.row}>
          <input
            type="radio"
            name={name}
            checked={candidate === shown}
            onChange={() => onShow(candidate.number)}
          />
          Candidate {candidate.number}
          {(candidate.verdict ?? !run.finalStatus) && (
            <VerdictBadge run={{ status: run.status, verdict: candidate.verdict }} />
          )}
          {candidate.chosen && <Badge tone="patch">Chosen</Badge>}
          <span className="small muted">{factsOf(candidate)}</span>
        </label>
      ))}
    </Panel>
  );
}
