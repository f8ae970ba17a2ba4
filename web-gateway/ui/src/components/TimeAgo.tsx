import { formatAge } from "@/lib/format";
import { useNow } from "@/lib/useNow";

export function TimeAgo({ time }: { time: string }) {
  const date = new Date(time);
  return (
    <time dateTime={time} title={date.toLocaleString()}>
      {formatAge(date.getTime(), useNow(20_000))}
    </time>
  );
}
