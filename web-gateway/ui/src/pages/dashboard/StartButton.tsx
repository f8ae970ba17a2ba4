import { PlayIcon } from "@primer/octicons-react";
import { Button } from "@/components/Button";

export function StartButton({ busy }: { busy: boolean }) {
  return (
    <Button type="submit" variant="primary" icon={PlayIcon} busy={busy}>
      Start run
    </Button>
  );
}
