// The browser's storage may be blocked or full, and then even naming it throws.
type Area = "localStorage" | "sessionStorage";

export function readStored(area: Area, key: string): string | undefined {
  try {
    return window[area].getItem(key) ?? undefined;
  } catch {
    return undefined;
  }
}

let isSessionOver = false;

/** Forgets what this tab has kept, such as drafts and the chat, and what it saves as it unloads. */
export function clearSession() {
  isSessionOver = true;
  try {
    sessionStorage.clear();
  } catch {
    // Then it has kept nothing.
  }
}

/** Says whether it was stored. If not, an older value is gone too, so that it cannot come back. */
export function store(area: Area, key: string, text: string | undefined): boolean {
  if (isSessionOver && area === "sessionStorage") return false;
  try {
    window[area].removeItem(key);
    if (text !== undefined) window[area].setItem(key, text);
    return true;
  } catch {
    return false;
  }
}
