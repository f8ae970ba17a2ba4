import { useEffect, useState } from "react";
import { useLocation } from "react-router";
import { readStored, store } from "@/lib/storage";
import { newDraft, type Draft } from "./draft";

interface Kept {
  /** The entry of the browser's history at which it was typed. */
  visit: string;
  draft: Draft;
}

/** A form's draft, which lasts through a reload and through going back. A new visit starts anew. */
export function useKeptDraft(form: string, initial: Draft) {
  const { key, pathname, search } = useLocation();
  const [slot, visit] = [`draft ${form}`, `${key} ${pathname}${search}`];
  const [draft, setDraft] = useState(() => {
    const kept = JSON.parse(readStored("sessionStorage", slot) ?? "null") as Kept | null;
    // An earlier release may have kept fewer keys.
    return kept?.visit === visit
      ? { ...newDraft(initial.engine, initial.runner), ...kept.draft }
      : initial;
  });
  useEffect(() => {
    const withoutLogin = { ...draft, url: draft.url.replace(/\/\/[^/]*@/, "//") };
    store("sessionStorage", slot, JSON.stringify({ visit, draft: withoutLogin } satisfies Kept));
  }, [slot, visit, draft]);
  return [draft, setDraft] as const;
}
