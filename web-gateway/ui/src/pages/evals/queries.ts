import { queryOptions } from "@tanstack/react-query";
import { api, bodyOf } from "@/api/client";
import type { EvalSummary } from "@/api/types";

const EVALS_PER_PAGE = 25;

/** One that has stopped is still polled, since a command line may resume it. */
const pace = (...evals: (EvalSummary | undefined)[]) =>
  evals.some((one) => one?.state === "running") ? 1000 : 10_000;

export const evalsQuery = (cursor?: string) =>
  queryOptions({
    queryKey: ["evals", cursor],
    queryFn: () =>
      bodyOf(api.GET("/api/evals", { params: { query: { cursor, limit: EVALS_PER_PAGE } } })),
    refetchInterval: 2000,
  });

export const evalQuery = (id: string) =>
  queryOptions({
    queryKey: ["eval", id],
    queryFn: () => bodyOf(api.GET("/api/evals/{id}", { params: { path: { id } } })),
    refetchInterval: ({ state }) => pace(state.data),
  });

export const comparisonQuery = (id: string, other: string) =>
  queryOptions({
    queryKey: ["comparison", id, other],
    queryFn: () =>
      bodyOf(api.GET("/api/evals/{id}/compare/{other}", { params: { path: { id, other } } })),
    refetchInterval: ({ state }) => pace(state.data?.a, state.data?.b),
  });
