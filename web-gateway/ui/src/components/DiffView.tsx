import { useMemo } from "react";
import { linesOfFile, type FileDiff } from "@/lib/diff";
import { formatCount } from "@/lib/format";
import { Badge } from "./Badge";
import { Code } from "./Code";
import css from "./DiffView.module.css";
import { Disclosure } from "./Disclosure";

const FILES_OPEN_AT_FIRST = 8;

export function DiffView({ files }: { files: FileDiff[] }) {
  return (
    <ul className={css.files}>
      {files.map((file, index) => (
        <li key={`${file.change} ${file.path}`}>
          <Disclosure
            suggestOpen={index < FILES_OPEN_AT_FIRST}
            summary={
              <>
                <code>{file.path}</code>
                {file.change !== "modified" && <Badge>{file.change}</Badge>}
                <LineCounts file={file} />
              </>
            }
          >
            <FileLines file={file} />
          </Disclosure>
        </li>
      ))}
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

function FileLines({ file }: { file: FileDiff }) {
  const lines = useMemo(() => linesOfFile(file), [file]);
  if (lines.length > 0) return <Code numbered label={`Changes to ${file.path}`} lines={lines} />;
  return (
    <p className={css.nothing}>
      No lines to show: it is binary or empty, or only its mode changed.
    </p>
  );
}
