import { useState, type SyntheticEvent } from "react";
import { api, bodyOf } from "@/api/client";
import type { Source } from "@/api/types";
import { useStartRun } from "@/api/useStartRun";
import { optionsOf, type Draft } from "./draft";

/** The state of a form that starts a run. `source` may wait for an upload, or throw what is lacking. */
export function useRunForm(initial: Draft, source: () => Source | Promise<Source>) {
  const [draft, setDraft] = useState(initial);
  const { start, isPending, error } = useStartRun(async () => {
    const body = { ...optionsOf(draft), source: await source() };
    return bodyOf(api.POST("/api/runs", { body }));
  });
  return {
    fields: {
      draft,
      onChange: (change: Partial<Draft>) => setDraft((old) => ({ ...old, ...change })),
    },
    onSubmit: (event: SyntheticEvent) => {
      event.preventDefault();
      start();
    },
    isPending,
    error,
  };
}
