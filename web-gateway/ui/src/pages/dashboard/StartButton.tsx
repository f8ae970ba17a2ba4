import { PlayIcon } from "@primer/octicons-react";
import { Button } from "@/components/Button";

export function StartButton({ busy, what = "run" }: { busy: boolean; what?: string }) {
  return (
    <Button type="submit" variant="primary" icon={PlayIcon} busy={busy}>
      Start {what}
    </Button>
  );
}
