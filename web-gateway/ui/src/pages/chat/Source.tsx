import clsx from "clsx";
import { memo } from "react";
import { Spans } from "@/components/Spans";
import { highlight } from "@/lib/highlight";
import css from "./CallCard.module.css";

interface Props {
  code: string;
  /** An unknown one gets no colours. */
  language: string;
  className?: string;
}

export const Source = memo(function Source({ code, language, className }: Props) {
  return (
    <pre className={clsx(css.source, className)} tabIndex={0}>
      {highlight(code.trimEnd().split("\n"), `.${language}`).map((spans, index) => (
        <span key={index} className={css.line}>
          <Spans spans={spans} />
          {"\n"}
        </span>
      ))}
    </pre>
  );
});
