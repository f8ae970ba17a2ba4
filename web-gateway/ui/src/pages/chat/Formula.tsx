import { useLayoutEffect, useRef, useState, type ReactNode } from "react";
import temml, { type Options } from "temml";
import "temml/dist/Temml-Local.css";
import css from "./Markdown.module.css";

// Temml makes elements, never markup. Untrusted, it refuses links, pictures and styles.
const OPTIONS: Options = { trust: false, throwOnError: true, wrap: "none", maxSize: [10, 100] };

interface Props {
  tex: string;
  isBlock: boolean;
  /** What is shown if it is no LaTeX after all. */
  written: ReactNode;
}

export default function Formula({ tex, isBlock, written }: Props) {
  const holder = useRef<HTMLSpanElement>(null);
  const [refused, setRefused] = useState<string>();
  useLayoutEffect(() => {
    try {
      if (holder.current) temml.render(tex, holder.current, { ...OPTIONS, displayMode: isBlock });
    } catch {
      setRefused(tex);
    }
  }, [tex, isBlock]);
  if (refused === tex) return written;
  return (
    <span
      ref={holder}
      className={isBlock ? css.blockFormula : css.formula}
      tabIndex={isBlock ? 0 : undefined}
    />
  );
}
