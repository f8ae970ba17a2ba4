import { useMemo, useState } from "react";
import { linesOfFile, type FileDiff } from "@/lib/diff";
import { formatCount } from "@/lib/format";
import { rowOf, withMarks, type Mark, type Place } from "@/lib/marks";
import { Badge } from "./Badge";
import { Code } from "./Code";
import css from "./DiffView.module.css";
import { Disclosure } from "./Disclosure";

const FILES_OPEN_AT_FIRST = 8;
const NO_MARKS: Mark[] = [];

interface Props {
  files: FileDiff[];
  marks: Map<string, Mark[]>;
  /** Each new one is opened, scrolled to and focused. */
  target?: Place;
}

export function DiffView({ files, marks, target }: Props) {
  const [reached, setReached] = useState<Place>();
  return (
    <ul className={css.files}>
      {files.map((file, index) => {
        const own = marks.get(file.path) ?? NO_MARKS;
        const wanted = target !== reached && target?.path === file.path ? target : undefined;
        const warnings = own.filter(({ tone }) => tone === "warn").length;
        return (
          <li key={`${file.change} ${file.path}`}>
            <Disclosure
              suggestOpen={index < FILES_OPEN_AT_FIRST}
              forceOpen={wanted !== undefined}
              summary={
                <>
                  <code>{file.path}</code>
                  {file.change !== "modified" && <Badge>{file.change}</Badge>}
                  {warnings > 0 && <Badge tone="warn">{formatCount(warnings)} to look at</Badge>}
                  <LineCounts file={file} />
                </>
              }
            >
              <FileLines
                file={file}
                marks={own}
                wanted={wanted}
                onReached={() => setReached(wanted)}
              />
            </Disclosure>
          </li>
        );
      })}
    </ul>
  );
}

function LineCounts({ file }: { file: FileDiff }) {
  return (
    <span className={css.counts}>
      <span className="toned" data-tone="good">
        +{formatCount(file.additions)}
      </span>{" "}
      <span className="toned" data-tone="bad">
        −{formatCount(file.deletions)}
      </span>
    </span>
  );
}

interface LinesProps {
  file: FileDiff;
  marks: Mark[];
  wanted?: Place;
  onReached: () => void;
}

function FileLines({ file, marks, wanted, onReached }: LinesProps) {
  const rows = useMemo(() => withMarks(linesOfFile(file), marks), [file, marks]);
  if (file.hunks.length === 0) {
    return (
      <p className={css.nothing}>
        No lines to show: it is binary or empty, or only its mode changed.
      </p>
    );
  }
  const reveal = wanted && { index: rowOf(rows, wanted.line), onDone: onReached };
  return <Code numbered label={`Changes to ${file.path}`} lines={rows} reveal={reveal} />;
}
