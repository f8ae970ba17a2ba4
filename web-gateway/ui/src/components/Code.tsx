import clsx from "clsx";
import type { CodeLine } from "@/lib/diff";
import css from "./Code.module.css";
import { LongList } from "./LongList";
import { Spans } from "./Spans";

const TONES = { added: "good", removed: "bad", note: "busy", kept: undefined };

/** Highlighted lines of a file or of a diff. */
export function Code({
  label,
  lines,
  numbered,
}: {
  label: string;
  lines: CodeLine[];
  numbered?: boolean;
}) {
  return (
    <LongList label={label} className={css.code} items={lines} itemHeight={20}>
      {({ kind, oldNumber, newNumber, spans }) => (
        <div className={clsx(css.line, css[kind])} data-tone={TONES[kind]}>
          {numbered && <span className={css.number} data-number={oldNumber} />}
          {numbered && <span className={css.number} data-number={newNumber} />}
          <span className={css.sign} />
          <span className={css.text}>
            <Spans spans={spans} />
          </span>
        </div>
      )}
    </LongList>
  );
}
