import { useEffect, useState } from "react";

/** The time, renewed at this interval. With `false` it stands still. */
export function useNow(intervalMs: number | false): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    if (intervalMs === false) return;
    const timer = setInterval(() => setNow(Date.now()), intervalMs);
    return () => clearInterval(timer);
  }, [intervalMs]);
  return now;
}
