import { expect, test, vi } from "vitest";
import { clearSession } from "@/lib/storage";
import { saveConversation } from "@/pages/chat/saved";

test("a chat that is saved as the page unloads does not outlast signing out", () => {
  const kept = new Map<string, string>();
  const sessionStorage = {
    setItem: (key: string, text: string) => kept.set(key, text),
    removeItem: (key: string) => kept.delete(key),
    clear: () => kept.clear(),
  };
  vi.stubGlobal("sessionStorage", sessionStorage);
  vi.stubGlobal("window", { sessionStorage });
  const chat = { exchanges: [{ prompt: "private", parts: [] }], files: [] };

  saveConversation(chat);
  expect(kept.size).toBe(1);
  clearSession();
  saveConversation(chat);
  expect(kept.size).toBe(0);
});
