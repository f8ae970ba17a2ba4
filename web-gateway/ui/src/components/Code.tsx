import clsx from "clsx";
import type { CodeLine } from "@/lib/diff";
import { isMark, type Mark } from "@/lib/marks";
import css from "./Code.module.css";
import { LongList, type Reveal } from "./LongList";
import { Spans } from "./Spans";
import { ToneIcon } from "./ToneIcon";

const TONES = { added: "good", removed: "bad", note: "busy", kept: undefined };

interface Props {
  label: string;
  lines: (CodeLine | Mark)[];
  numbered?: boolean;
  reveal?: Reveal;
}

/** Highlighted lines of a file or of a diff. */
export function Code({ label, lines, numbered, reveal }: Props) {
  return (
    <LongList label={label} className={css.code} items={lines} itemHeight={20} reveal={reveal}>
      {(row) => (isMark(row) ? <MarkRow {...row} /> : <Line {...row} numbered={numbered} />)}
    </LongList>
  );
}

function Line({ kind, oldNumber, newNumber, spans, numbered }: CodeLine & { numbered?: boolean }) {
  return (
    <div className={clsx(css.line, css[kind])} data-tone={TONES[kind]}>
      {numbered && <span className={css.number} data-number={oldNumber} />}
      {numbered && <span className={css.number} data-number={newNumber} />}
      <span className={css.sign} />
      <span className={css.text}>
        <Spans spans={spans} />
      </span>
    </div>
  );
}

function MarkRow({ label, tone, detail, tests = [], extent }: Mark) {
  return (
    <div className={css.mark} data-tone={tone} role="note">
      <ToneIcon tone={tone} size={12} />
      <p>
        <strong className="toned">
          {label}
          {tests.length > 0 ? " by" : "."}
        </strong>{" "}
        {tests.length > 0 ? <code>{tests.join(", ")}</code> : detail}{" "}
        <span className={css.extent}>{extent}</span>
      </p>
    </div>
  );
}
