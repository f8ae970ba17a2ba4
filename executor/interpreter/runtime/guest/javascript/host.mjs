/**
 * The worker's functions. They are taken out of the program's sight, but nothing rests on that.
 * @type {{
 *   print(descriptor: 1 | 2, text: string): void,
 *   ask(question: string): string,
 *   file(request: string, content?: Uint8Array): string | Uint8Array,
 *   sleep(milliseconds: number): void,
 *   end(error: string | null, trace: string | null): void,
 * }}
 */
export const host = Reflect.get(globalThis, "host");
Reflect.deleteProperty(globalThis, "host");

/**
 * Asks the executor. executor/interpreter/requests.h lists the questions.
 * @param {object} question @param {ErrorConstructor} Refusal
 */
export function ask(question, Refusal = Error) {
  const answer = JSON.parse(host.ask(JSON.stringify(question)));
  if ("error" in answer) throw new Refusal(answer.error);
  return answer;
}

/** @param {unknown} content Bytes, or else what is taken as text. @returns {Uint8Array} */
export function toBytes(content) {
  if (content instanceof ArrayBuffer) return new Uint8Array(content);
  if (!ArrayBuffer.isView(content)) return new TextEncoder().encode(String(content));
  return new Uint8Array(content.buffer, content.byteOffset, content.byteLength);
}

// QuickJS has these two, and TypeScript's library does not know them yet.

/** @param {Uint8Array} bytes @returns {string} */
export const toBase64 = (bytes) => Reflect.get(bytes, "toBase64").call(bytes);

/** @type {(text: string) => Uint8Array} */
export const fromBase64 = Reflect.get(Uint8Array, "fromBase64");
