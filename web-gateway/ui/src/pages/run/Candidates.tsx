import { memo, useId, useMemo } from "react";
import type { Candidate, Run } from "@/api/types";
import { Badge, VerdictBadge } from "@/components/Badge";
import { DiffView } from "@/components/DiffView";
import { Panel } from "@/components/Panel";
import { parseFiles } from "@/lib/diff";
import { counted, formatCost } from "@/lib/format";
import { marksByPath } from "@/lib/marks";
import { asCandidate } from "./asCandidate";
import css from "./Candidates.module.css";
import { Grounds } from "./Grounds";

interface Props {
  run: Run;
  shown: Candidate;
  onShow: (number: number) => void;
}

function factsOf({ changedLines, otherTests, otherTestsPassed, usage }: Candidate): string {
  const tokens = usage.inputTokens + usage.outputTokens;
  const facts = [
    changedLines > 0 && `${counted(changedLines, "line")} changed`,
    otherTests > 0 && `passes ${otherTestsPassed} of ${counted(otherTests, "test")} of the others`,
    tokens > 0 && counted(tokens, "token"),
    usage.costUsd !== null && formatCost(usage.costUsd),
  ];
  return facts.filter(Boolean).join(" · ");
}

/** The engines that worked on one task, side by side. It picks the one that the page goes on with. */
export function Candidates({ run, shown, onShow }: Props) {
  const name = useId();
  return (
    <Panel
      title="Candidates"
      note={`The steps and the transcript below are candidate ${shown.number}’s`}
    >
      <div className={css.cards}>
        {run.candidates.map((candidate) => (
          <article
            key={candidate.number}
            className={css.card}
            aria-label={`Candidate ${candidate.number}`}
          >
            <label className={css.name}>
              <input
                type="radio"
                name={name}
                checked={candidate === shown}
                onChange={() => onShow(candidate.number)}
              />
              <strong>Candidate {candidate.number}</strong>
              {(candidate.verdict ?? !run.finalStatus) && (
                <VerdictBadge run={{ status: run.status, verdict: candidate.verdict }} />
              )}
              {candidate.chosen && <Badge tone="patch">Chosen</Badge>}
            </label>
            <div className={css.about}>
              {candidate.message && <p>{candidate.message}</p>}
              <p className="small muted">{factsOf(candidate)}</p>
              <Grounds brief run={asCandidate(run, candidate)} />
            </div>
            <OwnDiff candidate={candidate} />
          </article>
        ))}
      </div>
    </Panel>
  );
}

const OwnDiff = memo(function OwnDiff({ candidate }: { candidate: Candidate }) {
  const { diff, evidence, verdict } = candidate;
  const files = useMemo(() => parseFiles(diff ?? ""), [diff]);
  const marks = useMemo(() => marksByPath(evidence), [evidence]);
  return (
    <div className={css.diff} data-doubted={verdict === "tampered" || undefined}>
      {files.length > 0 ? (
        <DiffView files={files} marks={marks} />
      ) : (
        <p className="small muted">{verdict ? "No change." : "No change yet."}</p>
      )}
    </div>
  );
});
