/** Windows PowerShell writes `git diff > fix.diff` in UTF-16, with a byte order mark. */
function encodingOf([first, second]: Uint8Array): string {
  if (first === 0xff && second === 0xfe) return "utf-16le";
  return first === 0xfe && second === 0xff ? "utf-16be" : "utf-8";
}

/** A patch file's text. Bytes that are not text are refused, since replacing them changes the patch. */
export async function readPatch(file: File): Promise<string> {
  const bytes = new Uint8Array(await file.arrayBuffer());
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    throw new Error(
      `${file.name} is not UTF-8 text. If it is a patch in another encoding, give it to “fixrunner fix --patch”.`,
    );
  }
}
