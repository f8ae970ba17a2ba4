import { useMutation } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { uploadZip } from "@/api/client";
import type { Upload } from "@/api/types";

export type ZipUpload = ReturnType<typeof useZipUpload>;

/** Uploads a zip as soon as it is chosen, while the rest of the form is being filled in. */
export function useZipUpload() {
  const [progress, setProgress] = useState(0);
  const latest = useRef<{ stop: AbortController; done: Promise<Upload> }>(undefined);
  useEffect(() => () => latest.current?.stop.abort(), []);
  const { mutateAsync, variables, isPending, error } = useMutation({
    mutationFn: ({ file, signal }: { file: File; signal: AbortSignal }) =>
      uploadZip(file, setProgress, signal),
  });

  function begin(file: File) {
    latest.current?.stop.abort();
    setProgress(0);
    const stop = new AbortController();
    latest.current = { stop, done: mutateAsync({ file, signal: stop.signal }) };
    // A failure shows as `error`.
    latest.current.done.catch(() => undefined);
  }

  async function finished(): Promise<Upload> {
    const upload = await latest.current?.done.catch(() => undefined);
    if (!upload) throw new Error("Choose a zip of your repository first.");
    return upload;
  }

  return { file: variables?.file, progress, isPending, error, begin, finished };
}
