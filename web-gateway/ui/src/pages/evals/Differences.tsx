import { Link } from "react-router";
import type { Eval } from "@/api/types";
import { LongList } from "@/components/LongList";
import { Panel } from "@/components/Panel";
import { VERDICTS } from "@/lib/vocabulary";
import css from "./Evals.module.css";

/** The samples that are fixed, or resolved by SWE-bench's rule, but not both. */
export function Differences({ differences, samples }: Pick<Eval, "differences" | "samples">) {
  if (differences.length === 0) return null;
  return (
    <Panel title="The two results differ">
      <LongList
        label="Samples whose results differ"
        items={differences}
        itemHeight={56}
        className={css.flips}
      >
        {({ taskId, sample, runId, verdict, resolvedBySwebenchRules, why }) => (
          <div className={css.difference}>
            <Link to={`/runs/${runId}`}>
              <code>{taskId}</code>
              {samples > 1 && `, sample ${sample}`}
            </Link>
            <p>
              {verdict && VERDICTS[verdict].label}, but {!resolvedBySwebenchRules && "not "}
              resolved by SWE-bench's rule. <span className="muted">{why}</span>
            </p>
          </div>
        )}
      </LongList>
    </Panel>
  );
}
