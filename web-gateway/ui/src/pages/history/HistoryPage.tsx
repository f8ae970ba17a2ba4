import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useSearchParams } from "react-router";
import { runsQuery } from "@/api/queries";
import type { Status } from "@/api/types";
import { LinkButton } from "@/components/Button";
import { PageHeader } from "@/components/PageHeader";
import { Segmented, type Choice } from "@/components/Segmented";
import { Empty, Loaded } from "@/components/States";
import { useTitle } from "@/lib/useTitle";
import css from "@/components/Table.module.css";
import { RunTable } from "./RunTable";

const FILTERS: Choice<Status | "">[] = [
  { value: "", label: "All" },
  { value: "passed", label: "Passed" },
  { value: "failed", label: "Failed" },
  { value: "error", label: "Error" },
  { value: "running", label: "Running" },
  { value: "queued", label: "Queued" },
];

/** The query string of a page. */
function pageOf(status: string | undefined, cursor?: string): string {
  return `?${new URLSearchParams({ ...(status && { status }), ...(cursor && { cursor }) }).toString()}`;
}

export default function HistoryPage() {
  useTitle("History");
  const [search, setSearch] = useSearchParams();
  const status = FILTERS.find(({ value }) => value === search.get("status"))?.value || undefined;
  const cursor = search.get("cursor") ?? undefined;
  const page = useQuery({ ...runsQuery({ status, cursor }), placeholderData: keepPreviousData });

  const filter = (
    <Segmented
      bare
      label="Status"
      choices={FILTERS}
      value={status ?? ""}
      onChange={(value) => setSearch(pageOf(value))}
    />
  );
  return (
    <>
      <PageHeader title="History" actions={filter}>
        Newest first, and kept up to date.
      </PageHeader>
      <Loaded query={page}>
        {({ runs, nextCursor }) => (
          <>
            <div className={css.sheet}>
              {runs.length > 0 ? (
                <RunTable runs={runs} />
              ) : (
                <NoRuns narrowed={Boolean(status ?? cursor)} />
              )}
            </div>
            <div className={css.pages}>
              {cursor && <LinkButton to={pageOf(status)}>Newest</LinkButton>}
              {nextCursor && (
                <LinkButton to={pageOf(status, nextCursor)} onClick={() => window.scrollTo(0, 0)}>
                  Older
                </LinkButton>
              )}
            </div>
          </>
        )}
      </Loaded>
    </>
  );
}

function NoRuns({ narrowed }: { narrowed: boolean }) {
  return narrowed ? (
    <Empty title="No run matches">
      <LinkButton to="/runs">Show all runs</LinkButton>
    </Empty>
  ) : (
    <Empty title="No runs yet">
      <LinkButton to="/" variant="primary">
        Start one
      </LinkButton>
    </Empty>
  );
}
