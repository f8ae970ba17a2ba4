import { memo, useState } from "react";
import { Link } from "react-router";
import type { Run } from "@/api/types";
import { Button } from "@/components/Button";
import { Panel } from "@/components/Panel";
import { Spans } from "@/components/Spans";
import { ToneIcon } from "@/components/ToneIcon";
import { parseLog } from "@/lib/ansi";
import type { FileDiff } from "@/lib/diff";
import { formatCount } from "@/lib/format";
import { hashOf } from "@/lib/marks";
import css from "./Findings.module.css";
import {
  concernsOf,
  nameOfPlace,
  proofOf,
  reproductionOf,
  tallyOfHunks,
  type Entry,
  type Group,
} from "./groups";

const SHOWN_AT_FIRST = 5;

/** What needs a look, and then what proves the change. */
export const Findings = memo(function Findings({ run, files }: { run: Run; files: FileDiff[] }) {
  const { evidence, check, verdict } = run;
  if (!evidence || !run.diff) return null;
  const concerns = concernsOf(evidence, run.status === "passed");
  const hunks = tallyOfHunks(evidence.hunks);
  // A pass under a change that tampered proves nothing.
  const proof = (check || hunks) && verdict !== "tampered" ? proofOf(evidence) : [];
  const inDiff = new Set(files.filter((file) => file.hunks.length > 0).map((file) => file.path));
  const list = (groups: Group[]) =>
    groups.map((group) => <GroupView key={group.label} group={group} inDiff={inDiff} />);
  return (
    <>
      {concerns.length > 0 && <Panel title="Needs a look">{list(concerns)}</Panel>}
      {evidence.reproduction.length > 0 && (
        <Panel title="Reproduction">{list(reproductionOf(evidence))}</Panel>
      )}
      {proof.length > 0 && (
        <Panel title="Proof" note={hunks && `Hunks: ${hunks}`}>
          {list(proof)}
        </Panel>
      )}
    </>
  );
});

function GroupView({ group, inDiff }: { group: Group; inDiff: Set<string> }) {
  const { label, tone, meaning, entries } = group;
  const [all, setAll] = useState(false);
  return (
    <div className={css.group}>
      <div className={css.heading}>
        <ToneIcon tone={tone} />
        <h3>
          {label} <span className="muted">{formatCount(entries.length)}</span>
        </h3>
        <p className="small muted">{meaning}</p>
      </div>
      <ul className={css.entries} aria-label={label}>
        {(all ? entries : entries.slice(0, SHOWN_AT_FIRST)).map((entry, index) => (
          <EntryView key={index} entry={entry} inDiff={inDiff} />
        ))}
      </ul>
      {entries.length > SHOWN_AT_FIRST && (
        <Button small aria-expanded={all} onClick={() => setAll(!all)}>
          {all ? "Show fewer" : `Show all ${formatCount(entries.length)}`}
        </Button>
      )}
    </div>
  );
}

function EntryView({ entry, inDiff }: { entry: Entry; inDiff: Set<string> }) {
  const { test, places = [], remark, message } = entry;
  return (
    <li>
      {test && <code>{test}</code>}
      {places.map((place, index) =>
        inDiff.has(place.path) ? (
          <Link key={index} to={hashOf(place)}>
            {nameOfPlace(place)}
          </Link>
        ) : (
          <span key={index} className="muted">
            {nameOfPlace(place)}
          </span>
        ),
      )}
      {remark && <span className="muted">{remark}</span>}
      {message && (
        <pre role="group" aria-label="Why it fails" tabIndex={0}>
          {parseLog(message).map(({ number, spans }) => (
            <span key={number}>
              <Spans spans={spans} />
              {"\n"}
            </span>
          ))}
        </pre>
      )}
    </li>
  );
}
