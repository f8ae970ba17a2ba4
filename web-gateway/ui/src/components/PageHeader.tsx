import type { ReactNode } from "react";
import css from "./PageHeader.module.css";

export function PageHeader({
  title,
  actions,
  children,
}: {
  title: string;
  actions?: ReactNode;
  children?: ReactNode;
}) {
  return (
    <header className={css.header}>
      <div>
        <h1>{title}</h1>
        <p className="muted">{children}</p>
      </div>
      {actions}
    </header>
  );
}
