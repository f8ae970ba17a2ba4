import type { Config } from "@/api/types";
import { ToneIcon } from "@/components/ToneIcon";
import { asSentence } from "@/lib/format";
import type { Tone } from "@/lib/vocabulary";
import css from "./Dashboard.module.css";

interface Ability {
  tone: Tone;
  title: string;
  detail: string;
}

function isolationAbility({ isolation }: Config): Ability {
  switch (isolation) {
    case "sandbox":
      return {
        tone: "good",
        title: "Local runs are sandboxed",
        detail: "They get their own files and processes, but share this machine’s kernel.",
      };
    case "microvm":
      return {
        tone: "good",
        title: "Local runs get a microVM",
        detail: "Each has its own kernel.",
      };
    case "none":
      return {
        tone: "warn",
        title: "Local runs are not isolated",
        detail: "A repository’s code gets the service’s own rights. Set LOCAL_ISOLATION=sandbox.",
      };
    case null:
      return {
        tone: "warn",
        title: "No local sandbox",
        detail:
          "The executor is away, or the kernel refuses one. Run “fixrunner doctor” for the remedy.",
      };
  }
}

function modelAbility({ model }: Config): Ability {
  return model.configured
    ? {
        tone: "good",
        title: "A model can write patches",
        detail: `${model.name} (${model.provider})`,
      }
    : { tone: "plain", title: "No model", detail: asSentence(model.reason) };
}

function tensorlakeAbility({ tensorlake }: Config): Ability {
  if (!tensorlake.configured)
    return { tone: "plain", title: "No Tensorlake", detail: asSentence(tensorlake.reason) };
  const image = tensorlake.defaultImage ?? "the default image";
  return {
    tone: "good",
    title: "Tensorlake is on",
    detail: `Runs can use remote microVMs, with ${image}.`,
  };
}

/** What this service can do, and how to turn on the rest. */
export function Abilities({ config }: { config: Config }) {
  const abilities = [isolationAbility(config), modelAbility(config), tensorlakeAbility(config)];
  return (
    <ul className={css.abilities} aria-label="This service">
      {abilities.map(({ tone, title, detail }) => (
        <li key={title} data-tone={tone}>
          <ToneIcon tone={tone} />
          <div>
            <strong>{title}</strong>
            <p className="small muted">{detail}</p>
          </div>
        </li>
      ))}
    </ul>
  );
}
