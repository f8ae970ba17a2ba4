import { useMutation } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { uploadZip } from "@/api/client";
import type { Upload } from "@/api/types";

export type ZipUpload = ReturnType<typeof useZipUpload>;

/**
 * Uploads a zip as soon as it is chosen, while the rest of the form is being filled in.
 * `onUpload` gets undefined as one begins, and then what the server has stored.
 */
export function useZipUpload(onUpload: (upload?: Upload) => void) {
  const [progress, setProgress] = useState(0);
  const latest = useRef<{ stop: AbortController; done: Promise<Upload | undefined> }>(undefined);
  useEffect(() => () => latest.current?.stop.abort(), []);
  const { mutateAsync, variables, isPending, error } = useMutation({
    mutationFn: ({ file, signal }: { file: File; signal: AbortSignal }) =>
      uploadZip(file, setProgress, signal),
  });

  function begin(file: File) {
    latest.current?.stop.abort();
    setProgress(0);
    onUpload(undefined);
    const stop = new AbortController();
    const sent = mutateAsync({ file, signal: stop.signal }, { onSuccess: (it) => onUpload(it) });
    // A failure shows as `error`.
    latest.current = { stop, done: sent.catch(() => undefined) };
  }

  const sending = isPending ? variables.file : undefined;
  return { sending, progress, error, begin, done: async () => latest.current?.done };
}
