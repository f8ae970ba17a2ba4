import { useQuery } from "@tanstack/react-query";
import { Link, useSearchParams } from "react-router";
import { runsQuery, type RunFilter } from "@/api/queries";
import type { Status } from "@/api/types";
import { LinkButton } from "@/components/Button";
import { PageHeader } from "@/components/PageHeader";
import { SearchBox } from "@/components/SearchBox";
import { Segmented, type Choice } from "@/components/Segmented";
import { Empty, Loaded } from "@/components/States";
import css from "@/components/Table.module.css";
import { shortId } from "@/lib/format";
import { useTitle } from "@/lib/useTitle";
import { useUrlText } from "@/lib/useUrlText";
import { Pager } from "./Pager";
import { RunTable } from "./RunTable";

type Standing = Status | "cancelled" | "";

const STANDINGS: Choice<Standing>[] = [
  { value: "", label: "All" },
  { value: "passed", label: "Passed" },
  { value: "failed", label: "Failed" },
  { value: "error", label: "Error" },
  { value: "cancelled", label: "Cancelled" },
  { value: "running", label: "Running" },
  { value: "queued", label: "Queued" },
];

/** To the API, a cancelled run's status is `error`. */
function filterOf(standing: Standing): RunFilter {
  if (standing === "cancelled") return { status: "error", cancelled: true };
  if (standing === "error") return { status: "error", cancelled: false };
  return { status: standing || undefined };
}

export default function HistoryPage() {
  useTitle("History");
  const [query] = useSearchParams();
  const search = useUrlText("search");
  const standing = STANDINGS.find(({ value }) => value === query.get("status"))?.value ?? "";
  const cursor = query.get("cursor") ?? undefined;
  const evalId = query.get("eval") ?? undefined;
  const filter = { ...filterOf(standing), search: search.saved || undefined };
  const page = useQuery(runsQuery({ ...filter, cursor, evalId, foldEvals: !evalId }));

  const filters = (
    <div className="row">
      <SearchBox label="Search runs" value={search.typed} onChange={search.type} />
      <Segmented
        bare
        label="Status"
        choices={STANDINGS}
        value={standing}
        onChange={(status) => search.save({ status, cursor: "" }, { replace: false })}
      />
    </div>
  );
  return (
    <>
      <PageHeader title="History" actions={filters}>
        {evalId ? (
          <>
            The runs of <Link to={`/evals/${evalId}`}>evaluation {shortId(evalId)}</Link>, newest
            first.
          </>
        ) : (
          "Newest first, and kept up to date."
        )}
      </PageHeader>
      <Loaded query={page}>
        {({ runs, previousCursor, nextCursor }) => (
          <>
            <div className={css.sheet}>
              {runs.length > 0 ? (
                <RunTable runs={runs} foldedBy={evalId ? undefined : filter} />
              ) : (
                <NoRuns narrowed={query.size > 0} />
              )}
            </div>
            <Pager previousCursor={previousCursor} nextCursor={nextCursor} />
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
