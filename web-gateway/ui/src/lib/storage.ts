// The browser's storage may be blocked or full, and then even naming it throws.
type Area = "localStorage" | "sessionStorage";

export function readStored(area: Area, key: string): string | undefined {
  try {
    return window[area].getItem(key) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Forgets what this tab has kept, such as drafts and the chat. */
export function clearSession() {
  try {
    sessionStorage.clear();
  } catch {
    // Then it has kept nothing.
  }
}

/** Says whether it was stored. If not, an older value is gone too, so that it cannot come back. */
export function store(area: Area, key: string, text: string | undefined): boolean {
  try {
    window[area].removeItem(key);
    if (text !== undefined) window[area].setItem(key, text);
    return true;
  } catch {
    return false;
  }
}
