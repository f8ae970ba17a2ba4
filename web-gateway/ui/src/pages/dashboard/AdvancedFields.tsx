import { useState } from "react";
import type { Config } from "@/api/types";
import { Badge } from "@/components/Badge";
import { Disclosure } from "@/components/Disclosure";
import { CheckField, LinesField, TextField } from "@/components/Field";
import css from "./Advanced.module.css";
import { ADVANCED, bind, type DraftProps, type FieldName } from "./draft";

const NAMES = Object.keys(ADVANCED) as (keyof typeof ADVANCED)[];

/** The fold opens by itself for a field that is set, refused or wanted. */
export function AdvancedFields({
  config,
  wanted = "goal",
  ...form
}: DraftProps & { config: Config; wanted?: FieldName }) {
  const changed = NAMES.filter((name) => form.draft[name] !== ADVANCED[name]).length;
  const [isOpenAtFirst] = useState(changed > 0 || wanted in ADVANCED);
  const summary = (
    <>
      <strong>Advanced</strong>
      {changed > 0 && <Badge tone="busy">{changed} set</Badge>}
      <span className="ellipsis small muted">Targets, protected paths, toolchains, timeouts</span>
    </>
  );
  return (
    <div className={css.fold}>
      <Disclosure
        summary={summary}
        suggestOpen={isOpenAtFirst}
        forceOpen={NAMES.some((name) => form.errors[name])}
      >
        <div className={css.groups}>
          <TestFields {...form} />
          <JudgingFields {...form} />
          <SetUpFields {...form} config={config} />
          <p className="small muted">
            Lists take one item a line, and timeouts seconds. What is blank comes from the
            repository’s fixrunner.toml, if that gives it.
          </p>
        </div>
      </Disclosure>
    </div>
  );
}

function TestFields(form: DraftProps) {
  return (
    <fieldset>
      <legend>Tests</legend>
      <LinesField
        label="Targets"
        hint="Whole ids of the tests that must come to pass."
        placeholder="all that fail at first"
        rows={2}
        {...bind(form, "targets")}
      />
      <LinesField
        label="Run only"
        hint="Files, folders or ids of tests."
        placeholder="all"
        rows={2}
        {...bind(form, "only")}
      />
      <TextField
        label="JUnit report"
        hint="A file or folder that the tests write."
        placeholder="none"
        {...bind(form, "junit")}
      />
      {form.draft.goal === "fix" && (
        <>
          <CheckField
            label="Tolerate failing tests"
            hint="One that comes to pass is enough."
            {...bind(form, "tolerateFailing")}
          />
          <CheckField
            label="Fail fast"
            hint="Try the targets’ files first, and stop if one fails."
            {...bind(form, "failFast")}
          />
        </>
      )}
    </fieldset>
  );
}

function JudgingFields(form: DraftProps) {
  return (
    <fieldset>
      <legend>Judging</legend>
      <LinesField
        label="Protected paths"
        hint="Globs that a patch may not change, beside tests and their settings."
        placeholder="such as schema/**"
        rows={2}
        {...bind(form, "protect")}
      />
      <LinesField
        label="Allowed paths"
        hint="Protected globs that it may change after all."
        placeholder="such as package.json"
        rows={2}
        {...bind(form, "allow")}
      />
      <TextField
        label="Confirming rounds"
        hint="They expose flaky tests and forged results."
        placeholder="1"
        inputMode="numeric"
        {...bind(form, "confirm")}
      />
      <TextField
        label="Hunks"
        hint="How many to undo, to see which tests need them."
        placeholder={form.draft.goal === "check" ? "20" : "20 if the tests pass at first, else 0"}
        inputMode="numeric"
        {...bind(form, "hunks")}
      />
    </fieldset>
  );
}

function SetUpFields({ config, ...form }: DraftProps & { config: Config }) {
  const timeout = (label: string, step: "install" | "test" | "build") => (
    <TextField
      label={label}
      placeholder={`${config.defaultTimeouts[step] ?? ""} s`}
      inputMode="numeric"
      {...bind(form, `${step}Timeout`)}
    />
  );
  return (
    <fieldset>
      <legend>Set-up</legend>
      <LinesField
        label="Toolchains"
        placeholder="such as python=3.9"
        rows={2}
        {...bind(form, "toolchains")}
      />
      <LinesField
        label="Variables"
        hint="They are stored, so give no secret."
        placeholder="such as TZ=UTC"
        rows={2}
        {...bind(form, "env")}
      />
      <div className={css.short}>
        <TextField label="Directory" placeholder="the root" {...bind(form, "directory")} />
        <TextField label="Packages as of" placeholder="YYYY-MM-DD" {...bind(form, "asOf")} />
      </div>
      <div className={css.short}>
        {timeout("Install timeout", "install")}
        {timeout("Test timeout", "test")}
        {timeout("Build timeout", "build")}
      </div>
      <CheckField label="Reuse an earlier install" {...bind(form, "cache")} />
    </fieldset>
  );
}
