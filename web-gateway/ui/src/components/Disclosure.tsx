import { ChevronRightIcon } from "@primer/octicons-react";
import clsx from "clsx";
import { useState, type ReactNode } from "react";
import css from "./Disclosure.module.css";

interface Props {
  summary: ReactNode;
  /** Whether it is open, until the user decides. It may change. */
  suggestOpen?: boolean;
  /** Opens it, whatever the user chose before. */
  forceOpen?: boolean;
  className?: string;
  children: ReactNode;
}

/** A row that opens. What is inside costs nothing while it is shut. */
export function Disclosure({
  summary,
  suggestOpen = false,
  forceOpen,
  className,
  children,
}: Props) {
  const [chosen, setChosen] = useState<boolean>();
  if (forceOpen && !chosen) setChosen(true);
  const open = chosen ?? suggestOpen;
  return (
    <>
      <button
        type="button"
        className={clsx(css.summary, className)}
        aria-expanded={open}
        onClick={() => setChosen(!open)}
      >
        <ChevronRightIcon className={css.chevron} size={12} />
        {summary}
      </button>
      {open && children}
    </>
  );
}
