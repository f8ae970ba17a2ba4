import { useId, type ReactNode } from "react";
import css from "./Panel.module.css";

interface Props {
  id?: string;
  title: string;
  /** Quiet words beside the title. */
  note?: ReactNode;
  actions?: ReactNode;
  /** Lists reach the edges. Other content wants padding. */
  padded?: boolean;
  children: ReactNode;
}

export function Panel({ id, title, note, actions, padded, children }: Props) {
  const headingId = useId();
  return (
    <section id={id} className={css.panel} aria-labelledby={headingId}>
      <header className={css.header}>
        <h2 id={headingId}>{title}</h2>
        <span className={css.note}>{note}</span>
        {actions && <div className="row">{actions}</div>}
      </header>
      <div className={padded ? css.padded : undefined}>{children}</div>
    </section>
  );
}
