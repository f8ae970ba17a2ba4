import { join } from "shlex";
import type { Run } from "@/api/types";
import { Badge } from "@/components/Badge";
import { Fact, Facts } from "@/components/Facts";
import { Panel } from "@/components/Panel";
import { counted, formatCost } from "@/lib/format";
import { ENGINES, ISOLATIONS, RUNNERS } from "@/lib/vocabulary";

const SOURCES = { fixture: "Sample", upload: "Upload", localPath: "Local path", git: "Git" };

const CLEANUPS = {
  terminated: <Badge>Terminated</Badge>,
  kept: <Badge tone="warn">Kept</Badge>,
  failed: <Badge tone="bad">May still be running</Badge>,
};

const engineOf = ({ harbor, engine }: Run) =>
  harbor && engine === "reference" ? "The task’s solution" : ENGINES[engine];

export function Details({ run }: { run: Run }) {
  const { commands, usage, tensorlake } = run;
  const isolation = run.isolation && ISOLATIONS[run.isolation];
  const hasUsage = usage.inputTokens + usage.outputTokens > 0;
  return (
    <div className="stack">
      <Panel padded title="Details">
        <Facts>
          <Fact name="Run" code>
            {run.id}
          </Fact>
          <Fact name="Source">{run.harbor ? "Harbor task" : SOURCES[run.source.type]}</Fact>
          <Fact name="Engine">{!run.check && engineOf(run)}</Fact>
          <Fact name="Patch" code>
            {run.patchName}
          </Fact>
          <Fact name="Model" code>
            {run.model}
          </Fact>
          <Fact name="Agent" code>
            {run.agent && join(run.agent)}
          </Fact>
          <Fact name="Input">{hasUsage && counted(usage.inputTokens, "token")}</Fact>
          <Fact name="Output">{hasUsage && counted(usage.outputTokens, "token")}</Fact>
          <Fact name="Cost">{usage.costUsd !== null && formatCost(usage.costUsd)}</Fact>
          <Fact name="Attempts">
            {!run.check &&
              !run.harbor &&
              `Up to ${counted(run.maxAttempts, "test run")}${run.issue ? " a phase" : ""}`}
          </Fact>
          <Fact name="SWE-bench">
            {run.swebench &&
              `${run.resolvedBySwebenchRules ? "Resolved" : "Unresolved"}. ${run.swebench.reason ?? ""}`}
          </Fact>
          <Fact name="Restarts">{run.restarts}</Fact>
          <Fact name="Install" code>
            {join(commands.install)}
          </Fact>
          <Fact name="Test" code>
            {join(commands.test)}
          </Fact>
          <Fact name="Build" code>
            {join(commands.build)}
          </Fact>
          <Fact name="Directory" code>
            {run.directory}
          </Fact>
          <Fact name="Only" code>
            {run.only.join(", ")}
          </Fact>
          <Fact name="As of">{run.asOf}</Fact>
          <Fact name="Toolchains">
            {run.toolchains.map(({ name, version }) => `${name} ${version}`).join(", ")}
          </Fact>
          <Fact name="Changed">
            {run.changedFiles.length > 0 && counted(run.changedFiles.length, "file")}
          </Fact>
        </Facts>
      </Panel>
      <Panel padded title="Sandbox">
        <Facts>
          <Fact name="Runner">{RUNNERS[run.runner]}</Fact>
          <Fact name="Isolation">
            {isolation && <Badge tone={isolation.tone}>{isolation.label}</Badge>}
          </Fact>
          <Fact name="Id" code>
            {tensorlake?.sandboxId}
          </Fact>
          <Fact name="Name" code>
            {tensorlake?.sandboxName}
          </Fact>
          <Fact name="Image" code>
            {run.image ?? tensorlake?.image}
          </Fact>
          <Fact name="Image id" code>
            {run.imageId}
          </Fact>
          <Fact name="Folder" code>
            {tensorlake?.remoteRoot}
          </Fact>
          <Fact name="Cleanup">
            {tensorlake?.cleanupStatus && CLEANUPS[tensorlake.cleanupStatus]}
          </Fact>
          <Fact name="Kept at" code>
            {run.keptWorkspace}
          </Fact>
        </Facts>
      </Panel>
    </div>
  );
}
