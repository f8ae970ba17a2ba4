import type { Candidate, Run } from "@/api/types";

/** The run as it would be with only this one of its candidates. */
export function asCandidate(run: Run, own: Candidate): Run {
  const { number, chosen, verdict, evidence, diff, usage } = own;
  const attempts = run.attempts.filter(({ candidate }) => (candidate ?? number) === number);
  const view = { ...run, attempts, usage, candidates: [own] };
  if (chosen) return view;
  if (!verdict) return { ...view, evidence, diff };
  const status = verdict === "fixed" ? "passed" : verdict === "infra_error" ? "error" : "failed";
  return { ...view, status, finalStatus: status, verdict, message: own.message, evidence, diff };
}

/** Whether the run's own downloads are of what this view shows. */
export const showsChosen = (view: Run) => view.candidates.every(({ chosen }) => chosen);
