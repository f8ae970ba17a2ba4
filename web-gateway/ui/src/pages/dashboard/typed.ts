// Between what is typed in a field and the value that the API takes. Readers throw a Refusal.
import { split } from "shlex";

/** Why the value of a field cannot be sent. */
export class Refusal extends Error {
  constructor(
    readonly field: string,
    message: string,
  ) {
    super(message);
  }
}

const SHELL_OPERATORS = ["&&", "||", "|", ";", ">", ">>", "2>&1"];

export const readText = (text: string) => text.trim() || undefined;

/** The words of a command, or undefined if it is blank. */
export function readWords(field: string, text: string): string[] | undefined {
  let words: string[];
  try {
    words = split(text);
  } catch {
    throw new Refusal(field, `The ${field} command has an unclosed quote, or ends in a backslash.`);
  }
  const unquoted = text.split(/\s+/);
  const operator = SHELL_OPERATORS.find((word) => words.includes(word) && unquoted.includes(word));
  if (operator) {
    throw new Refusal(
      field,
      `The ${field} command runs with no shell, so ${operator} cannot work in it. Put it in a script.`,
    );
  }
  return words.length > 0 ? words : undefined;
}

export function readNumber(field: string, text: string): number | undefined {
  if (!readText(text)) return undefined;
  if (!/^\d+$/.test(text.trim())) throw new Refusal(field, "Give a whole number, in digits.");
  return Number(text);
}

/** Text in double quotes is a JSON string, which is how a line holds a line break or outer spaces. */
function unquoted(text: string): string {
  try {
    return text.startsWith('"') ? (JSON.parse(text) as string) : text;
  } catch {
    return text;
  }
}

const quotedIfNeeded = (text: string) =>
  /^["\s]|\s$|[\r\n]/.test(text) ? JSON.stringify(text) : text;

const linesIn = (text: string) => text.split(/[\r\n]/).flatMap((line) => readText(line) ?? []);

export function readList(text: string): string[] | undefined {
  return readText(text) ? linesIn(text).map(unquoted) : undefined;
}

export const writeList = (items: string[] = []) => items.map(quotedIfNeeded).join("\n");

/** Lines of NAME=VALUE. */
export function readPairs(field: string, text: string): Record<string, string> | undefined {
  const pairs = linesIn(text).map((line): [string, string] => {
    const sign = line.indexOf("=");
    if (sign < 1) throw new Refusal(field, `“${line}” needs a name, then =, then a value.`);
    return [line.slice(0, sign).trim(), unquoted(line.slice(sign + 1).trim())];
  });
  return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
}

export const writePairs = (pairs: Record<string, string> = {}) =>
  Object.entries(pairs)
    .map(([name, value]) => `${name}=${quotedIfNeeded(value)}`)
    .join("\n");
