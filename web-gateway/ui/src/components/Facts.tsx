import type { ReactNode } from "react";
import css from "./Facts.module.css";

export function Facts({ children }: { children: ReactNode }) {
  return <dl className={css.facts}>{children}</dl>;
}

/** Shows nothing if it has no value. */
export function Fact({
  name,
  code,
  children,
}: {
  name: string;
  code?: boolean;
  children: ReactNode;
}) {
  if (!children) return null;
  return (
    <>
      <dt>{name}</dt>
      <dd>{code ? <code>{children}</code> : children}</dd>
    </>
  );
}
