import { memo, useEffect, useState } from "react";
import { Markdown } from "./Markdown";

// Each frame shows this part of what is waiting, so a burst is smoothed and never falls far behind.
const CATCH_UP = 1 / 6;

interface Props {
  text: string;
  /** More of it may come. */
  isOpen: boolean;
  /** Once something follows it, it is shown whole. */
  isLast: boolean;
}

/** The model's words, typed out behind a cursor. */
export const TypedText = memo(function TypedText({ text, isOpen, isLast }: Props) {
  const [typed, setTyped] = useState(isOpen ? 0 : text.length);
  const isBehind = isLast && typed < text.length && !matchMedia("(prefers-reduced-motion)").matches;
  useEffect(() => {
    if (!isBehind) return;
    const frame = requestAnimationFrame(() =>
      setTyped(typed + Math.ceil((text.length - typed) * CATCH_UP)),
    );
    return () => cancelAnimationFrame(frame);
  }, [isBehind, typed, text.length]);

  // Never half of a character.
  const shown = isBehind ? text.slice(0, typed).replace(/[\ud800-\udbff]$/, "") : text;
  return <Markdown text={shown} hasCursor={isOpen || isBehind} />;
});
