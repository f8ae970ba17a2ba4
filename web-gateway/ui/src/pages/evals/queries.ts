import { queryOptions } from "@tanstack/react-query";
import { api, bodyOf } from "@/api/client";
import type { EvalSummary } from "@/api/types";
import { withChanges, withPage, type Grid } from "./grid";

const EVALS_PER_PAGE = 25;
const SAMPLES_PER_REQUEST = 5000;

/** One that has stopped is still polled, since a command line may resume it. */
const pace = (...evals: (EvalSummary | undefined)[]) =>
  evals.some((one) => one?.state === "running") ? 1000 : 10_000;

export const evalsQuery = (filter: { cursor?: string; search?: string }) =>
  queryOptions({
    queryKey: ["evals", filter],
    queryFn: () =>
      bodyOf(api.GET("/api/evals", { params: { query: { ...filter, limit: EVALS_PER_PAGE } } })),
    refetchInterval: 2000,
  });

const summaryOf = (id: string): Promise<EvalSummary> =>
  bodyOf(api.GET("/api/evals/{id}", { params: { path: { id }, query: { results: false } } }));

export const summaryQuery = (id: string) =>
  queryOptions({
    queryKey: ["eval summary", id],
    queryFn: () => summaryOf(id),
    refetchInterval: ({ state }) => pace(state.data),
  });

/** The next page of tasks or, once all are there, what has changed. */
async function advanced(id: string, grid?: Grid): Promise<Grid> {
  const part = async (query: { offset?: number; since?: number; limit: number }) => {
    const reply = await bodyOf(api.GET("/api/evals/{id}", { params: { path: { id }, query } }));
    if (!("results" in reply)) throw new Error("The server sent no results.");
    return reply;
  };
  if (grid && grid.tasks.length === grid.summary.tasks) {
    return withChanges(grid, await part({ since: grid.revision, limit: SAMPLES_PER_REQUEST }));
  }
  const { samples } = grid?.summary ?? (await summaryOf(id));
  const limit = Math.ceil(SAMPLES_PER_REQUEST / samples);
  return withPage(grid, await part({ offset: grid?.tasks.length, limit }));
}

export const gridQuery = (id: string) =>
  queryOptions({
    queryKey: ["eval", id],
    queryFn: ({ client, queryKey }) => advanced(id, client.getQueryData<Grid>(queryKey)),
    // What has not changed is shared already, and finding that out would walk every sample.
    structuralSharing: false,
    refetchInterval: ({ state: { data, error } }) =>
      data?.isBehind && !error ? 20 : pace(data?.summary),
  });

/** The answer holds until the evaluation next changes its state. */
export const mayResumeQuery = ({ id, updatedAt }: EvalSummary) =>
  queryOptions({
    queryKey: ["may resume", id, updatedAt],
    queryFn: () => bodyOf(api.GET("/api/evals/{id}/resume", { params: { path: { id } } })),
    staleTime: Infinity,
  });

export const comparisonQuery = (id: string, other: string) =>
  queryOptions({
    queryKey: ["comparison", id, other],
    queryFn: () =>
      bodyOf(api.GET("/api/evals/{id}/compare/{other}", { params: { path: { id, other } } })),
    // Each comparison reads all the results of both.
    refetchInterval: ({ state }) => 5 * pace(state.data?.a, state.data?.b),
  });
