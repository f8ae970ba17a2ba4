import { join } from "shlex";
import type { Config, Engine, Fixture } from "@/api/types";
import { Badge } from "@/components/Badge";
import { Fact, Facts } from "@/components/Facts";
import { ErrorNotice } from "@/components/Notice";
import { engineChoices } from "./choices";
import css from "./Dashboard.module.css";
import { newDraft } from "./draft";
import { EngineFields } from "./EngineFields";
import { LimitFields } from "./LimitFields";
import { RunnerField } from "./RunnerField";
import { StartButton } from "./StartButton";
import { useRunForm } from "./useRunForm";

export function FixtureCard({ fixture, config }: { fixture: Fixture; config: Config }) {
  const { form, fields, isPending, error } = useRunForm(fixture.id, {
    ...newDraft("reference", config.defaultRunner),
    sourceType: "fixture",
    fixtureId: fixture.id,
  });
  const { draft, onChange } = fields;
  const commands = Object.values(fixture.defaultCommands).filter((argv) => argv.length > 0);

  return (
    <form className={css.card} aria-label={fixture.name} {...form}>
      <div className={css.about}>
        <header>
          <h3>{fixture.name}</h3>
          <Badge>{fixture.language}</Badge>
        </header>
        <p>{fixture.description}</p>
        <Facts>
          <Fact name="Fails in">{fixture.expectedFailingArea}</Fact>
          <Fact name="Runs" code>
            {commands.map(join).join("\n")}
          </Fact>
        </Facts>
      </div>
      <div className={css.controls}>
        <div className={css.inline}>
          <select
            aria-label="Engine"
            value={draft.engine}
            onChange={(event) => onChange({ engine: event.target.value as Engine })}
          >
            {engineChoices(config, { isFixture: true }).map(({ value, label, unavailable }) => (
              <option key={value} value={value} disabled={Boolean(unavailable)} title={unavailable}>
                {label}
              </option>
            ))}
          </select>
          <LimitFields {...fields} />
        </div>
        <EngineFields {...fields} config={config} />
        <ErrorNotice error={error} />
        <div className={css.inline}>
          <RunnerField {...fields} config={config} />
          <StartButton busy={isPending} />
        </div>
      </div>
    </form>
  );
}
