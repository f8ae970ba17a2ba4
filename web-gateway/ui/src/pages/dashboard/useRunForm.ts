import { useEffect, useRef, useState, type SyntheticEvent } from "react";
import { api, bodyOf } from "@/api/client";
import { useStartRun } from "@/api/useStartRun";
import { optionsOf, sourceOf, type Draft, type DraftProps } from "./draft";
import { problemsOf, type Problem } from "./problems";
import { useKeptDraft } from "./useKeptDraft";
import { useZipUpload } from "./useZipUpload";

// Choosing one of these takes other fields away, and their problems with them.
const SWITCHES = ["sourceType", "goal", "engine", "change", "agentName"];

/** The state of a form that starts a run. `wanted` names a field to focus at first. */
export function useRunForm(name: string, initial: Draft, wanted?: string) {
  const element = useRef<HTMLFormElement>(null);
  const [draft, setDraft] = useKeptDraft(name, initial);
  const [problems, setProblems] = useState<Problem[]>([]);
  const [focus, setFocus] = useState({ field: wanted });
  const [unplaced, setUnplaced] = useState<Problem[]>([]);
  const controlOf = ({ field = "" }) =>
    element.current?.querySelector<HTMLElement>(`[name="${CSS.escape(field)}"]`);

  function onChange(change: Partial<Draft>) {
    setDraft((old) => ({ ...old, ...change }));
    const keepsFields = !SWITCHES.some((key) => key in change);
    setProblems((old) =>
      old.filter((one) => keepsFields && controlOf(one) && !((one.field ?? "") in change)),
    );
  }
  const zip = useZipUpload((upload) => onChange({ upload }));

  async function request() {
    const options = optionsOf(draft);
    const upload = draft.sourceType === "upload" ? (draft.upload ?? (await zip.done())) : undefined;
    const body = { ...options, source: sourceOf({ ...draft, upload }) };
    return bodyOf(api.POST("/api/runs", { body }));
  }
  const { start, isPending } = useStartRun(request, (error) => {
    const found = problemsOf(error, draft);
    setProblems(found);
    setFocus({ field: found[0]?.field });
  });

  // Only a render tells which fields have shown their problem.
  useEffect(
    () => setUnplaced(problems.filter((one) => !controlOf(one)?.hasAttribute("aria-invalid"))),
    [problems],
  );
  useEffect(() => {
    const control = controlOf(focus);
    control?.focus({ preventScroll: true });
    control?.scrollIntoView({ block: "center" });
  }, [focus]);

  const errors = Object.fromEntries(problems.map(({ field = "", message }) => [field, message]));
  return {
    form: {
      ref: element,
      onSubmit: (event: SyntheticEvent) => {
        event.preventDefault();
        setProblems([]);
        start();
      },
    },
    fields: { draft, errors, onChange } satisfies DraftProps,
    zip,
    isPending,
    /** What no field shows. */
    error: unplaced.length > 0 ? new Error(unplaced.map((one) => one.message).join(" ")) : null,
  };
}
