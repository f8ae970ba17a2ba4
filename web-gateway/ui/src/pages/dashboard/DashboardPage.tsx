import { useQuery } from "@tanstack/react-query";
import { configQuery, fixturesQuery } from "@/api/queries";
import { PageHeader } from "@/components/PageHeader";
import { Loaded } from "@/components/States";
import { useTitle } from "@/lib/useTitle";
import { Abilities } from "./Abilities";
import css from "./Dashboard.module.css";
import { newDraft } from "./draft";
import { FixtureCard } from "./FixtureCard";
import { RunForm } from "./RunForm";

const OWN = "Bring your own repository";

export default function DashboardPage() {
  useTitle("New run");
  const configuration = useQuery(configQuery);
  const fixtures = useQuery(fixturesQuery);
  return (
    <>
      <PageHeader title="New run">
        Run a repository’s tests before and after a patch, and learn whether it is a fix, or check a
        change with the tests that it brings.
      </PageHeader>
      <Loaded query={configuration}>
        {(config) => (
          <>
            <Abilities config={config} />
            <h2 className={css.heading}>Try a broken sample</h2>
            <Loaded query={fixtures}>
              {(all) => (
                <div className={css.cards}>
                  {all.map((fixture) => (
                    <FixtureCard key={fixture.id} fixture={fixture} config={config} />
                  ))}
                  {all.length === 0 && <p className="muted">FIXTURES_ROOT has no samples.</p>}
                </div>
              )}
            </Loaded>
            <h2 className={css.heading}>{OWN}</h2>
            <RunForm
              name={OWN}
              config={config}
              initial={newDraft(config.model.configured ? "model" : "patch", config.defaultRunner)}
            />
          </>
        )}
      </Loaded>
    </>
  );
}
