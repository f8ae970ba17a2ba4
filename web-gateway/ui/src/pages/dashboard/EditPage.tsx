import { useQuery } from "@tanstack/react-query";
import { Link, useParams, useSearchParams } from "react-router";
import { hasStatus } from "@/api/client";
import { configQuery, requestQuery, runQuery } from "@/api/queries";
import type { Config, RecalledRequest, Run } from "@/api/types";
import { Notice } from "@/components/Notice";
import { PageHeader } from "@/components/PageHeader";
import { Loaded } from "@/components/States";
import { shortId } from "@/lib/format";
import { useTitle } from "@/lib/useTitle";
import { sourceName, standingOf } from "@/lib/vocabulary";
import { NotFound } from "@/shell/NotFound";
import { adviceFor } from "./advice";
import { draftOf } from "./recalled";
import { RunForm } from "./RunForm";

const TITLE = "Edit and run again";

/** The form, filled in as an earlier run was started. */
export default function EditPage() {
  useTitle(TITLE);
  const { id = "" } = useParams();
  const configuration = useQuery(configQuery);
  const earlier = useQuery(runQuery(id));
  const recalled = useQuery(requestQuery(id));
  if (hasStatus(earlier.error, 404)) return <NotFound what="run" />;
  return (
    <Loaded query={earlier}>
      {(run) => (
        <Loaded query={configuration}>
          {(config) => (
            <Loaded query={recalled}>
              {(request) => <Editor run={run} config={config} request={request} />}
            </Loaded>
          )}
        </Loaded>
      )}
    </Loaded>
  );
}

function Editor({ run, config, request }: { run: Run; config: Config; request: RecalledRequest }) {
  const [query] = useSearchParams();
  const advice = adviceFor(run).find(({ flag }) => flag === query.get("advice"));
  const draft = draftOf(request, sourceName(run), config);
  const { label, tone } = standingOf(run);
  return (
    <>
      <PageHeader title={TITLE}>
        From <Link to={`/runs/${run.id}`}>run {shortId(run.id)}</Link> of {sourceName(run)}, which
        stays as it is.
      </PageHeader>
      {run.message && (
        <Notice tone={tone} quiet>
          <strong>{label}.</strong> {run.message}
        </Notice>
      )}
      {!request.source && (
        <Notice tone="warn">
          {run.evaluation
            ? "Of an evaluation’s run only the patch is given out. Choose a source and commands."
            : "Its files are no longer stored: the command line sends a folder for one run only, and old uploads are removed. Choose them again. All else is kept."}
        </Notice>
      )}
      {draft.patch.includes("\uFFFD") && (
        <Notice tone="warn">
          The patch shows “�” for any bytes that are not UTF-8, and would be sent so. To keep such
          bytes, give it to “fixrunner fix --patch”.
        </Notice>
      )}
      <RunForm
        name={TITLE}
        config={config}
        initial={{ ...draft, ...advice?.change?.(draft, run) }}
        wanted={advice?.field}
      />
    </>
  );
}
