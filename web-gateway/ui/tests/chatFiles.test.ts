import { afterEach, expect, test, vi } from "vitest";
import type { Conversation } from "@/pages/chat/exchange";
import { labelOf, refusalOf, startOf, withWritten } from "@/pages/chat/files";
import { pictureSource } from "@/pages/chat/pictures";
import { NEW_CHAT, restoreConversation, saveConversation } from "@/pages/chat/saved";

const MIB = 1 << 20;
const file = (name: string, content: string | Buffer) => ({
  name,
  base64: Buffer.from(content).toString("base64"),
});

afterEach(() => vi.unstubAllGlobals());

test("a size is exact, whatever the padding", () => {
  const sizes = [0, 1, 2, 3, 4];
  expect(sizes.map((size) => labelOf(file("a", "x".repeat(size))).size)).toEqual(sizes);
});

test("the limits are met exactly, and a file's older version does not count", () => {
  const big = [file("big", Buffer.alloc(10 * MIB))];
  expect(refusalOf({ name: "more", size: 6 * MIB }, big)).toBeUndefined();
  expect(refusalOf({ name: "more", size: 6 * MIB + 1 }, big)).toContain("16 MiB");
  expect(refusalOf({ name: "big", size: 16 * MIB }, big)).toBeUndefined();
  expect(refusalOf({ name: "a\\b", size: 1 }, [])).toContain("name");

  const many = Array.from({ length: 32 }, (_, index) => file(`${index}`, "old"));
  const kept = withWritten(many, [file("extra", ""), file("0", "new")]);
  expect(kept).toEqual([...many.slice(1), file("0", "new")]);
});

test("only text has a preview, which ends on a whole character", () => {
  expect(startOf(file("a", "éééé"), 3)).toBe("é…");
  expect(startOf(file("a", "a,b"), 300)).toBe("a,b");
  expect(startOf(file("a", Buffer.from([0x89, 0x50])), 300)).toBeUndefined();
});

test("an SVG that was written for an HTML page becomes a picture", () => {
  const { url, width } = pictureSource(file("a.SVG", '\n<svg viewBox="0 0 640 400">é</svg>'));
  expect([width, Buffer.from(url.split(",")[1] ?? "", "base64").toString()]).toEqual([
    640,
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 400">é</svg>',
  ]);
});

test("as storage fills, the files go first, and nothing old comes back", () => {
  const stored = new Map<string, string>();
  let room = Infinity;
  const sessionStorage = {
    getItem: (key: string) => stored.get(key),
    removeItem: (key: string) => stored.delete(key),
    setItem(key: string, text: string) {
      if (text.length > room) throw new Error("full");
      stored.set(key, text);
    },
  };
  vi.stubGlobal("window", { sessionStorage });
  const files = [file("a.csv", "x".repeat(1000))];
  const result = { stdout: "1", stderr: "", error: null, execMs: 1, files };
  const call = { t: "tool_start", id: 0, language: "python", code: "", genMs: 1, result } as const;
  const chat: Conversation = { files, exchanges: [{ prompt: "?", parts: [call] }] };

  expect(saveConversation(chat)).toBeUndefined();
  expect(restoreConversation()).toMatchObject(chat);
  room = 1000;
  expect(saveConversation(chat)).toBe("files");
  expect(restoreConversation()).toMatchObject({
    files: [],
    exchanges: [{ parts: [{ result: { stdout: "1" }, lostFiles: ["a.csv"] }] }],
  });
  room = 10;
  expect(saveConversation(chat)).toBe("chat");
  expect(restoreConversation()).toEqual(NEW_CHAT);
});
