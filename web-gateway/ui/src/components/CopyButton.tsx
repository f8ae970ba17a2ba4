import { CheckIcon, CopyIcon } from "@primer/octicons-react";
import { useEffect, useState } from "react";
import { Button } from "./Button";

/** `text` is called on a press. Browsers have no clipboard for plain HTTP beyond loopback. */
export function CopyButton({ what, text }: { what: string; text: () => string }) {
  const [outcome, setOutcome] = useState<"Copied" | "Not copied">();
  useEffect(() => {
    if (!outcome) return;
    const timer = setTimeout(() => setOutcome(undefined), 1500);
    return () => clearTimeout(timer);
  }, [outcome]);

  if (!window.isSecureContext) return null;
  const copy = () =>
    navigator.clipboard.writeText(text()).then(
      () => setOutcome("Copied"),
      () => setOutcome("Not copied"),
    );
  return (
    <Button
      small
      variant="quiet"
      icon={outcome === "Copied" ? CheckIcon : CopyIcon}
      onClick={() => void copy()}
    >
      <span aria-live="polite">{outcome ?? "Copy"}</span>
      <span className="unseen"> {what}</span>
    </Button>
  );
}
