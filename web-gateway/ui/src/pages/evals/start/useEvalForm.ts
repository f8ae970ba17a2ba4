import { useMutation } from "@tanstack/react-query";
import { useEffect, useRef, useState, type SyntheticEvent } from "react";
import { useNavigate } from "react-router";
import { api, bodyOf, uploadZip } from "@/api/client";
import type { Config, Fixture } from "@/api/types";
import { newDraft, optionsOf, type Draft } from "../../dashboard/draft";
import { problemsOf } from "../../dashboard/problems";
import { readNumber, readText, Refusal } from "../../dashboard/typed";
import { holdsFiles, zipOf, type Picked } from "./picked";

/** What an evaluation has besides the options of its runs. */
export interface Plan {
  tasks: "suite" | "fixtures";
  fixtureIds: string[];
  /** These two have one at most. */
  suite: Picked[];
  files: Picked[];
  predictions: Picked[];
  name: string;
  samples: string;
  jobs: string;
  noImages: boolean;
}

export type EvalForm = ReturnType<typeof useEvalForm>;

// The fields that show their own problems.
const OPEN = ["name", "samples", "model", "agent"];
export const FOLDED = [
  "jobs",
  "confirm",
  "install",
  "test",
  "build",
  "installTimeout",
  "testTimeout",
];

type Upload = (picked: Picked) => Promise<string>;

async function filesOf(plan: Plan, isPredicted: boolean, upload: Upload) {
  const [suite] = plan.suite;
  const files = plan.files[0] ?? (suite && holdsFiles(suite) ? suite : undefined);
  if (!suite && !files) throw new Refusal("", "Choose a suite, or a folder or a zip that has one.");
  if (isPredicted && plan.predictions.length === 0) {
    throw new Refusal("", "Choose a file of predictions, or another engine.");
  }
  const predictions = [];
  for (const one of isPredicted ? plan.predictions : []) {
    predictions.push({ uploadId: await upload(one) });
  }
  return {
    predictions,
    suite: suite && { uploadId: await upload(suite) },
    uploadId: files && (await upload(files)),
  };
}

function fixtureTasks({ fixtureIds }: Plan) {
  if (fixtureIds.length === 0) throw new Refusal("", "Choose at least one project.");
  return fixtureIds.map((id) => ({ id, source: { type: "fixture" as const, fixtureId: id } }));
}

async function requestOf(plan: Plan, draft: Draft, upload: Upload) {
  const { engine, model, agent, runner, maxAttempts, confirm, commands, timeouts } =
    optionsOf(draft);
  const shared = {
    ...{ engine, model, agent, runner, maxAttempts, confirm, timeouts },
    samples: readNumber("samples", plan.samples),
    jobs: readNumber("jobs", plan.jobs),
    name: readText(plan.name),
  };
  if (plan.tasks === "fixtures") {
    return { ...shared, name: shared.name ?? "Sample projects", tasks: fixtureTasks(plan) };
  }
  const files = await filesOf(plan, engine === "patch", upload);
  return { ...shared, commands, files, noImages: plan.noImages };
}

/** Sends each choice once, however often the evaluation is refused. */
function useUploads() {
  const [sending, setSending] = useState<{ name: string; progress: number }>();
  const ids = useRef(new WeakMap<Picked, string>());
  const leaving = useRef<AbortController>(undefined);
  useEffect(() => () => leaving.current?.abort(), []);

  async function upload(picked: Picked) {
    const known = ids.current.get(picked);
    if (known) return known;
    const show = (progress: number) => setSending({ name: picked.name, progress });
    const { signal } = (leaving.current = new AbortController());
    show(0);
    try {
      const zip = await zipOf(picked);
      signal.throwIfAborted();
      const { uploadId } = await uploadZip(zip, show, signal).catch((error: unknown) => {
        throw new Error(`${picked.name}: ${(error as Error).message}`);
      });
      ids.current.set(picked, uploadId);
      return uploadId;
    } finally {
      setSending(undefined);
    }
  }
  return { sending, upload };
}

export function useEvalForm(config: Config, fixtures: Fixture[]) {
  const navigate = useNavigate();
  const [draft, setDraft] = useState(() => newDraft("reference", config.defaultRunner));
  const [plan, setPlan] = useState<Plan>({
    tasks: "suite",
    fixtureIds: fixtures.map(({ id }) => id),
    suite: [],
    files: [],
    predictions: [],
    name: "",
    samples: "",
    jobs: "",
    noImages: false,
  });
  const { sending, upload } = useUploads();
  const start = useMutation({
    mutationFn: async () =>
      bodyOf(api.POST("/api/evals", { body: await requestOf(plan, draft, upload) })),
  });
  const forgetRefusal = () => start.isError && start.reset();

  const problems = start.error ? problemsOf(start.error, { ...draft, ...plan }) : [];
  const errors = Object.fromEntries(problems.map(({ field = "", message }) => [field, message]));
  const isPlaced = problems.every(({ field = "" }) => [...OPEN, ...FOLDED].includes(field));
  return {
    plan,
    errors,
    sending,
    isPending: start.isPending,
    /** What no field shows. It is as it came, since it may begin with a file's name. */
    error: isPlaced ? null : start.error,
    change(change: Partial<Plan>) {
      setPlan((old) => ({ ...old, ...change }));
      forgetRefusal();
    },
    run: {
      draft,
      errors,
      onChange(change: Partial<Draft>) {
        setDraft((old) => ({ ...old, ...change }));
        forgetRefusal();
      },
    },
    submit(event: SyntheticEvent) {
      event.preventDefault();
      if (start.isPending) return;
      start.mutate(undefined, { onSuccess: ({ id }) => void navigate(`/evals/${id}`) });
    },
  };
}

/** The properties that tie a field to the plan. */
export const bindPlan = <Name extends keyof Plan>(form: EvalForm, name: Name) => ({
  name,
  value: form.plan[name],
  error: form.errors[name],
  onChange: (value: Plan[Name]) => form.change({ [name]: value }),
});
