import { useQuery } from "@tanstack/react-query";
import { configQuery, fixturesQuery } from "@/api/queries";
import type { Config, Fixture } from "@/api/types";
import { Disclosure } from "@/components/Disclosure";
import { CheckField, Field, TextField } from "@/components/Field";
import { ErrorNotice } from "@/components/Notice";
import { PageHeader } from "@/components/PageHeader";
import { Segmented, type Choice } from "@/components/Segmented";
import { Loaded } from "@/components/States";
import { useTitle } from "@/lib/useTitle";
import advanced from "../../dashboard/Advanced.module.css";
import { AgentFields } from "../../dashboard/AgentFields";
import { engineChoices } from "../../dashboard/choices";
import card from "../../dashboard/Dashboard.module.css";
import { bind } from "../../dashboard/draft";
import { RunnerField } from "../../dashboard/RunnerField";
import { StartButton } from "../../dashboard/StartButton";
import { FileSlot } from "./FileSlot";
import css from "./Start.module.css";
import { bindPlan, FOLDED, useEvalForm, type EvalForm, type Plan } from "./useEvalForm";

const TASKS: Choice<Plan["tasks"]>[] = [
  { value: "suite", label: "Your suite" },
  { value: "fixtures", label: "Sample projects" },
];

const EXAMPLE = '{"id": "rounding", "source": {"path": "billing"}, "referencePatch": "fix.diff"}';

export default function NewEvalPage() {
  useTitle("New evaluation");
  const configuration = useQuery(configQuery);
  const fixtures = useQuery(fixturesQuery);
  return (
    <>
      <PageHeader title="New evaluation">
        Run a suite of broken projects on one engine, and learn how many it fixes.
      </PageHeader>
      <Loaded query={configuration}>
        {(config) => (
          <Loaded query={fixtures}>{(all) => <Form config={config} fixtures={all} />}</Loaded>
        )}
      </Loaded>
    </>
  );
}

function Form({ config, fixtures }: { config: Config; fixtures: Fixture[] }) {
  const form = useEvalForm(config, fixtures);
  const { plan, run, sending } = form;
  function chooseTasks(tasks: Plan["tasks"]) {
    form.change({ tasks });
    if (tasks === "fixtures" && run.draft.engine === "patch") run.onChange({ engine: "reference" });
  }
  const isPredicted = run.draft.engine === "patch";
  return (
    <form className={card.own} aria-label="New evaluation" onSubmit={(event) => form.submit(event)}>
      <div className={card.half}>
        <Segmented label="Tasks" choices={TASKS} value={plan.tasks} onChange={chooseTasks} />
        {plan.tasks === "suite" ? (
          <SuiteFields form={form} />
        ) : (
          <FixtureFields form={form} fixtures={fixtures} />
        )}
      </div>
      <div className={card.half}>
        <EngineFields form={form} config={config} />
        <div className={css.pair}>
          <Field label="Name" error={form.errors.name}>
            {(attributes) => (
              <input
                {...attributes}
                placeholder="Optional"
                value={plan.name}
                onChange={(event) => form.change({ name: event.target.value })}
              />
            )}
          </Field>
          <TextField
            label="Samples of each task"
            inputMode="numeric"
            placeholder={String((isPredicted && plan.predictions.length) || 1)}
            {...bindPlan(form, "samples")}
          />
        </div>
      </div>
      <Advanced form={form} />
      <div className={card.controls}>
        <ErrorNotice error={form.error} />
        <div className={card.inline}>
          <RunnerField {...run} config={config} />
          <p className="muted" role="status">
            {sending && `Sending ${sending.name}: ${Math.floor(100 * sending.progress)}%`}
            {!sending && form.isPending && "Checking the tasks…"}
          </p>
          <StartButton busy={form.isPending} what="evaluation" />
        </div>
      </div>
    </form>
  );
}

function SuiteFields({ form }: { form: EvalForm }) {
  return (
    <>
      <FileSlot
        label="Suite"
        what="a suite"
        takes="one file"
        hint={
          <>
            SWE-bench rows in JSON or Parquet, or a task on each line: <code>{EXAMPLE}</code>
          </>
        }
        {...bindPlan(form, "suite")}
      />
      <FileSlot
        label="The projects and diffs that it names"
        what="a zip"
        takes="a zip or a folder"
        hint="If the suite is in there too, this is all you need. Git URLs need nothing here. Only a zip keeps links and file modes."
        {...bindPlan(form, "files")}
      />
    </>
  );
}

function FixtureFields({ form, fixtures }: { form: EvalForm; fixtures: Fixture[] }) {
  const { fixtureIds } = form.plan;
  if (fixtures.length === 0) return <p className="muted">FIXTURES_ROOT has no samples.</p>;
  return fixtures.map(({ id, name, description }) => (
    <CheckField
      key={id}
      label={name}
      hint={description}
      value={fixtureIds.includes(id)}
      onChange={(isOn) =>
        form.change({
          fixtureIds: isOn ? [...fixtureIds, id].sort() : fixtureIds.filter((one) => one !== id),
        })
      }
    />
  ));
}

function EngineFields({ form, config }: { form: EvalForm; config: Config }) {
  const { run } = form;
  const { engine } = run.draft;
  const choices = engineChoices(config, { isFixture: true })
    .filter(({ value }) => value !== "patch" || form.plan.tasks === "suite")
    .map((choice) => (choice.value === "patch" ? { ...choice, label: "Predictions" } : choice));
  return (
    <>
      <Segmented label="Engine" choices={choices} {...bind(run, "engine")} />
      {engine === "reference" && (
        <p className="small muted">
          Each task’s own reference fix is judged, which tests the suite.
        </p>
      )}
      {engine === "none" && (
        <p className="small muted">No patch is tried. The tasks are only checked.</p>
      )}
      {engine === "patch" && (
        <FileSlot
          label="Predictions"
          what="predictions"
          takes="several files"
          hint={
            <>
              As SWE-bench takes them, with <code>instance_id</code> and <code>model_patch</code>.
              Each file is one sample.
            </>
          }
          {...bindPlan(form, "predictions")}
        />
      )}
      {engine === "model" && (
        <TextField
          label="Model name"
          placeholder={config.model.configured ? config.model.name : undefined}
          {...bind(run, "model")}
        />
      )}
      {engine === "agent" && <AgentFields {...run} config={config} />}
    </>
  );
}

function Advanced({ form }: { form: EvalForm }) {
  const { run } = form;
  const number = { inputMode: "numeric", placeholder: "default" } as const;
  return (
    <div className={advanced.fold}>
      <Disclosure summary="Advanced" forceOpen={FOLDED.some((name) => form.errors[name])}>
        <div className={advanced.groups}>
          <fieldset>
            <legend>Runs</legend>
            <div className={advanced.short}>
              <TextField label="At once" {...number} {...bindPlan(form, "jobs")} />
              <TextField label="Confirming rounds" {...number} {...bind(run, "confirm")} />
            </div>
            <div className={advanced.short}>
              <TextField label="Seconds to install" {...number} {...bind(run, "installTimeout")} />
              <TextField label="Seconds to test" {...number} {...bind(run, "testTimeout")} />
            </div>
            <CheckField
              label="One patch for each sample"
              hint="As benchmarks expect. Otherwise a model or an agent gets a second try."
              value={run.draft.maxAttempts === 2}
              onChange={(isOn) => run.onChange({ maxAttempts: isOn ? 2 : 3 })}
            />
          </fieldset>
          {form.plan.tasks === "suite" && (
            <fieldset>
              <legend>For the tasks that do not say</legend>
              <TextField label="Install command" placeholder="detected" {...bind(run, "install")} />
              <TextField label="Test command" placeholder="detected" {...bind(run, "test")} />
              <TextField label="Build command" placeholder="detected" {...bind(run, "build")} />
              <CheckField label="Ignore the tasks’ images" {...bindPlan(form, "noImages")} />
            </fieldset>
          )}
        </div>
      </Disclosure>
    </div>
  );
}
