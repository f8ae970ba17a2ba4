import { memo, useDeferredValue, useMemo, useState } from "react";
import { parseLog } from "@/lib/ansi";
import { counted, formatCount } from "@/lib/format";
import { CopyButton } from "./CopyButton";
import css from "./Log.module.css";
import { LongList } from "./LongList";
import { matching, SearchBox } from "./SearchBox";
import { Spans } from "./Spans";

const LINES_WORTH_A_FILTER = 20;

interface Props {
  name: string;
  text: string;
  /** Most logs open at their end, where the summary is. */
  fromStart?: boolean;
}

/** A program's output, in its colours. It may grow. */
export const Log = memo(function Log({ name, text, fromStart }: Props) {
  const [query, setQuery] = useState("");
  const settledText = useDeferredValue(text);
  const lines = useMemo(() => parseLog(settledText), [settledText]);
  const shown = useMemo(() => matching(lines, query, (line) => line.text), [lines, query]);
  const numberWidth = `${String(lines.length).length}ch`;

  return (
    <div className={css.log}>
      <div className={css.bar}>
        <span>
          <strong>{name}</strong> · {shown !== lines && `${formatCount(shown.length)} of `}
          {counted(lines.length, "line")}
        </span>
        {lines.length > LINES_WORTH_A_FILTER && (
          <SearchBox label="Filter lines" value={query} onChange={setQuery} />
        )}
        <CopyButton what={name} text={() => lines.map((line) => line.text + "\n").join("")} />
      </div>
      <LongList
        label={name}
        className={css.lines}
        items={shown}
        itemHeight={18}
        followEnd={!fromStart}
      >
        {(line) => (
          <div className={css.line}>
            <span className={css.number} style={{ width: numberWidth }} data-number={line.number} />
            <span>
              <Spans spans={line.spans} />
            </span>
          </div>
        )}
      </LongList>
    </div>
  );
});
