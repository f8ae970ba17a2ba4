import { useQueryClient } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { followRun } from "@/api/followRun";
import { runQuery } from "@/api/queries";
import type { Run, RunEvent } from "@/api/types";
import { restartAfter, type Entry } from "./turns";

export interface Output {
  stdout: string;
  stderr: string;
}

/** What only the events tell. The rest of a run comes from its query. */
export interface Feed {
  /** By attempt number. */
  output: Record<number, Output | undefined>;
  transcript: Entry[];
  /** What the run last said that it is doing, until its next attempt begins. */
  activity: string | null;
}

const EMPTY: Feed = { output: {}, transcript: [], activity: null };

export const hasTranscript = ({ engine }: Run) => engine === "model" || engine === "agent";

function withEvents(feed: Feed, events: RunEvent[]): Feed {
  let output = { ...feed.output };
  let { activity } = feed;
  const entries: Entry[] = [];
  for (const event of events) {
    if (event.type === "status" && event.status === "queued") {
      output = {};
      const last = entries.at(-1) ?? feed.transcript.at(-1);
      if (last) entries.push(restartAfter(last, event.message));
    }
    if (event.type === "status") activity = event.message;
    if (event.type === "attempt" && event.attempt.commands.length === 0) activity = null;
    if (event.type === "transcript") entries.push(event.entry);
    if (event.type === "output") {
      const before = output[event.attemptNumber] ?? { stdout: "", stderr: "" };
      output[event.attemptNumber] = {
        ...before,
        [event.stream]: before[event.stream] + event.text,
      };
    }
  }
  return {
    output,
    activity,
    transcript: entries.length > 0 ? [...feed.transcript, ...entries] : feed.transcript,
  };
}

const changesTheRun = (event: RunEvent) =>
  event.type === "transcript" ? event.entry.usage !== null : event.type !== "output";

/** Follows a run's events, and refreshes its query whenever they say that it has changed. */
export function useRunFeed(run: Run): Feed & { connected: boolean } {
  const queryClient = useQueryClient();
  const [feed, setFeed] = useState(EMPTY);
  const [connected, setConnected] = useState(true);
  // A command that was cut short has no result, so only the events have what it printed.
  const wasCutShort = run.attempts.some(
    ({ status, commands }) => status === "error" && commands.length === 0,
  );
  const wanted = !run.finalStatus || hasTranscript(run) || wasCutShort;

  useEffect(() => {
    if (!wanted) return;
    return followRun(run.id, {
      onConnection: setConnected,
      onEvents(events) {
        setFeed((old) => withEvents(old, events));
        const { queryKey } = runQuery(run.id);
        const isOver = queryClient.getQueryData(queryKey)?.finalStatus;
        if (!isOver && events.some(changesTheRun)) void queryClient.invalidateQueries({ queryKey });
      },
    });
  }, [run.id, wanted, queryClient]);

  return { ...feed, connected: connected || !wanted };
}
