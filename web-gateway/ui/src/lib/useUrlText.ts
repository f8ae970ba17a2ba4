import { useEffect, useRef, useState } from "react";
import { useNavigate, useSearchParams } from "react-router";

const PAUSE_MS = 200;

/**
 * The text of a search box, which is kept in the URL's query: `typed` at once, and `saved` after a
 * pause. Saving it leaves any page of a list for the first, and adds nothing to the history.
 */
export function useUrlText(name: string) {
  const navigate = useNavigate();
  const saved = useSearchParams()[0].get(name) ?? "";
  // Unset while the URL has it.
  const [unsaved, setUnsaved] = useState<string>();
  if (unsaved === saved) setUnsaved(undefined);
  const timer = useRef<number>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);

  function write(values: Record<string, string>, replace: boolean) {
    clearTimeout(timer.current);
    const query = new URLSearchParams(window.location.search);
    for (const [key, value] of Object.entries(values)) {
      if (value) query.set(key, value);
      else query.delete(key);
    }
    void navigate({ search: query.toString() }, { replace });
  }

  function type(text: string) {
    setUnsaved(text);
    clearTimeout(timer.current);
    const { pathname } = window.location;
    timer.current = window.setTimeout(() => {
      // A page stays while the next one's code loads.
      if (window.location.pathname === pathname) write({ [name]: text, cursor: "" }, true);
    }, PAUSE_MS);
  }

  const typed = unsaved ?? saved;
  /** Saves it now, and other values with it. */
  const save = (others: Record<string, string>, { replace = true } = {}) =>
    write({ [name]: typed, ...others }, replace);
  return { typed, saved, type, save };
}
