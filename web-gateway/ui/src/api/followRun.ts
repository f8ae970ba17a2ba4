import type { RunEvent } from "./types";

const BATCH_MS = 80;
const RETRY_MS = 1500;

interface Listener {
  /** Gets each event once, in order. A burst comes as one batch. */
  onEvents: (events: RunEvent[]) => void;
  onConnection: (connected: boolean) => void;
}

/**
 * Replays a run's events and follows it to its end. Gives a function that stops that.
 *
 * EventSource gives up for good after an HTTP error, so this reconnects by itself. It also lets go
 * while the tab is hidden, since a browser allows all tabs together six connections to a host.
 */
export function followRun(id: string, { onEvents, onConnection }: Listener): () => void {
  let source: EventSource | undefined;
  let lastNumber = 0;
  let batch: RunEvent[] = [];
  let batchTimer: number | undefined;
  let retryTimer: number | undefined;

  function deliver() {
    const events = batch;
    batch = [];
    onEvents(events);
  }

  function receive({ data }: MessageEvent<string>) {
    const event = JSON.parse(data) as RunEvent;
    lastNumber = event.number;
    if (batch.push(event) === 1) batchTimer = window.setTimeout(deliver, BATCH_MS);
    if (event.type === "status" && event.finalStatus) stopListening();
  }

  function disconnect() {
    clearTimeout(retryTimer);
    source?.close();
  }

  function reconnect() {
    disconnect();
    if (document.hidden) return;
    source = new EventSource(`/api/runs/${id}/events?after=${lastNumber}`);
    source.onopen = () => onConnection(true);
    source.onmessage = receive;
    source.onerror = () => {
      disconnect();
      onConnection(false);
      retryTimer = window.setTimeout(reconnect, RETRY_MS);
    };
  }

  function stopListening() {
    disconnect();
    document.removeEventListener("visibilitychange", reconnect);
  }

  document.addEventListener("visibilitychange", reconnect);
  reconnect();
  return () => {
    stopListening();
    clearTimeout(batchTimer);
  };
}
