import { useEffect, useState } from "react";

/** Takes files that are dropped anywhere on the page. Says whether some are held over it. */
export function useFileDrop(onDrop: (files: File[]) => void) {
  const [isHeldOver, setHeldOver] = useState(false);
  useEffect(() => {
    function onDrag(event: DragEvent) {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setHeldOver(event.type === "dragover");
      if (event.type === "drop") onDrop([...event.dataTransfer.files]);
    }
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      addEventListener(type, onDrag, { signal: listening.signal });
    }
    return () => listening.abort();
  }, [onDrop]);
  return isHeldOver;
}
