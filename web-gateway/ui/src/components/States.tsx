import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Button } from "./Button";
import { ErrorNotice } from "./Notice";
import css from "./States.module.css";
import { Spinner } from "./ToneIcon";

export function Loading() {
  return (
    <p className={css.loading} role="status">
      <Spinner /> Loading…
    </p>
  );
}

export function Empty({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className={css.empty}>
      <strong>{title}</strong>
      {children}
    </div>
  );
}

export function QueryError({ query }: { query: UseQueryResult }) {
  const retry = (
    <Button small busy={query.isFetching} onClick={() => void query.refetch()}>
      Try again
    </Button>
  );
  return <ErrorNotice error={query.error} action={retry} />;
}

/** A query's data once it has come. If a refresh fails, the data stays below the error. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: UseQueryResult<Data>;
  children: (data: Data) => ReactNode;
}) {
  return (
    <>
      <QueryError query={query} />
      {query.isPending && <Loading />}
      {query.data !== undefined && children(query.data)}
    </>
  );
}
