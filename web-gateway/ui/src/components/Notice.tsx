import type { ReactNode } from "react";
import type { Tone } from "@/lib/vocabulary";
import css from "./Notice.module.css";
import { ToneIcon } from "./ToneIcon";

export function Notice({
  tone,
  action,
  quiet,
  children,
}: {
  tone: Tone;
  action?: ReactNode;
  /** It is no news, so a screen reader does not interrupt for it. */
  quiet?: boolean;
  children: ReactNode;
}) {
  return (
    <div
      className={css.notice}
      data-tone={tone}
      role={quiet ? "note" : tone === "bad" ? "alert" : "status"}
    >
      <ToneIcon tone={tone} />
      <p>{children}</p>
      {action}
    </div>
  );
}

/** Shows nothing while there is no error. */
export function ErrorNotice({ error, action }: { error: Error | null; action?: ReactNode }) {
  return (
    error && (
      <Notice tone="bad" action={action}>
        {error.message}
      </Notice>
    )
  );
}
