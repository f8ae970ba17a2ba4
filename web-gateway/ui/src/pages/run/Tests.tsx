import { useQueries } from "@tanstack/react-query";
import { memo, useMemo, useState } from "react";
import { testsQuery } from "@/api/queries";
import type { Run, TestResult } from "@/api/types";
import { LongList } from "@/components/LongList";
import { Panel } from "@/components/Panel";
import { matching, SearchBox } from "@/components/SearchBox";
import { Segmented, type Choice } from "@/components/Segmented";
import { Empty, Loading, QueryError } from "@/components/States";
import { formatCount } from "@/lib/format";
import { compareTests, standingOfOutcome, type Outcome, type TestRow } from "./outcomes";
import { TestLine } from "./TestLine";
import css from "./Tests.module.css";

const NO_TESTS: TestResult[] = [];

/** Each test's result without the patch and with the last one. */
export const Tests = memo(function Tests({ run }: { run: Run }) {
  const first =
    run.attempts.find(({ phase, status }) => phase === "reproduce" && status === "passed") ??
    run.attempts.find(({ phase }) => phase === "initial_test");
  const last = run.attempts.findLast(
    ({ phase, commands }) => phase === "after_patch" && commands.length > 0,
  );
  const queries = useQueries({
    queries: [first, last].map((attempt, index) => ({
      ...testsQuery(run, attempt?.tests ? attempt.attemptNumber : -1 - index),
      enabled: Boolean(attempt?.tests),
    })),
  });
  const [before = NO_TESTS, after = NO_TESTS] = queries.map((query) => query.data);
  const { verdict, evidence } = run;
  const rows = useMemo(
    () => compareTests(before, after, { verdict, evidence }),
    [before, after, verdict, evidence],
  );

  if (!first?.tests && !last?.tests) return null;
  const failed = queries.find((query) => query.error);
  if (failed) return <QueryError query={failed} />;
  if (rows.length === 0 || queries[0]?.isLoading)
    return (
      <Panel title="Tests">
        <Loading />
      </Panel>
    );
  return <TestTable rows={rows} patched={last !== undefined && !queries[1]?.isLoading} />;
});

function filtersOf(rows: TestRow[]): Choice<Outcome | "all">[] {
  const counts = new Map<Outcome, number>();
  for (const { outcome } of rows) counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
  const filters = [...counts].map(([value, count]) => ({
    value,
    label: `${formatCount(count)} ${standingOfOutcome(value).label}`,
  }));
  return [{ value: "all", label: `All ${formatCount(rows.length)}` }, ...filters];
}

function TestTable({ rows, patched }: { rows: TestRow[]; patched: boolean }) {
  const [chosen, setChosen] = useState<Outcome | "all">("all");
  const [query, setQuery] = useState("");
  const filters = useMemo(() => filtersOf(rows), [rows]);
  // While a run goes on, the chosen outcome may lose its last test.
  const filter = filters.some(({ value }) => value === chosen) ? chosen : "all";
  const shown = matching(
    rows.filter(({ outcome }) => filter === "all" || filter === outcome),
    query,
    (row) => row.id,
  );

  const actions = (
    <>
      <Segmented bare label="Outcome" choices={filters} value={filter} onChange={setChosen} />
      <SearchBox label="Filter tests" value={query} onChange={setQuery} />
    </>
  );
  return (
    <Panel title="Tests" actions={actions}>
      <div className={css.head} aria-hidden>
        <span>Test</span>
        <span className={css.status}>Before</span>
        {patched && <span className={css.status}>After</span>}
      </div>
      {shown.length === 0 ? (
        <Empty title="No test matches" />
      ) : (
        <LongList
          key={`${filter} ${query}`}
          label="Test results"
          className={css.rows}
          items={shown}
          itemHeight={33}
        >
          {(row) => <TestLine key={row.id} row={row} patched={patched} />}
        </LongList>
      )}
    </Panel>
  );
}
