import { MutationCache, QueryCache, QueryClient, queryOptions } from "@tanstack/react-query";
import { api, ApiError, bodyOf, hasStatus } from "./client";
import type { paths, Run } from "./types";

const RUNS_PER_PAGE = 25;

export const healthQuery = queryOptions({
  queryKey: ["health"],
  queryFn: () => bodyOf(api.GET("/api/health")),
});

export const configQuery = queryOptions({
  queryKey: ["config"],
  queryFn: () => bodyOf(api.GET("/api/config")),
});

export const fixturesQuery = queryOptions({
  queryKey: ["fixtures"],
  queryFn: async () => (await bodyOf(api.GET("/api/fixtures"))).fixtures,
});

export type RunFilter = NonNullable<paths["/api/runs"]["get"]["parameters"]["query"]>;

export const runsQuery = (filter: RunFilter) =>
  queryOptions({
    queryKey: ["runs", filter],
    queryFn: () =>
      bodyOf(api.GET("/api/runs", { params: { query: { ...filter, limit: RUNS_PER_PAGE } } })),
    refetchInterval: 2000,
  });

/** Events refresh a run at once. The slow poll is for a hidden tab, which holds no stream. */
export const runQuery = (id: string) =>
  queryOptions({
    queryKey: ["run", id],
    queryFn: () => bodyOf(api.GET("/api/runs/{id}", { params: { path: { id } } })),
    refetchInterval: ({ state }) => state.data?.finalStatus === null && 5000,
    refetchIntervalInBackground: true,
    refetchOnWindowFocus: ({ state }) => !state.data?.finalStatus,
  });

export const requestQuery = (id: string) =>
  queryOptions({
    queryKey: ["request", id],
    queryFn: () => bodyOf(api.GET("/api/runs/{id}/request", { params: { path: { id } } })),
    refetchOnWindowFocus: false,
  });

export const testsQuery = ({ id, restarts }: Run, number: number) =>
  queryOptions({
    // An attempt's results never change, but a restart uses its number again.
    queryKey: ["tests", id, restarts, number],
    queryFn: async () => {
      const params = { path: { id, number } };
      return (await bodyOf(api.GET("/api/runs/{id}/attempts/{number}/tests", { params }))).tests;
    },
    staleTime: Infinity,
  });

/** A 401 means that the cookie has lapsed. Asking for the health brings up the token screen. */
function onError(error: Error) {
  if (hasStatus(error, 401)) void queryClient.invalidateQueries(healthQuery);
}

const mayPass = (error: Error) =>
  error instanceof ApiError && (error.status === 0 || error.status >= 500);

// The browser's idea of being offline says nothing about a server on this machine.
const networkMode = "always";

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError }),
  mutationCache: new MutationCache({ onError }),
  defaultOptions: {
    queries: { networkMode, retry: (failures, error) => failures < 1 && mayPass(error) },
    mutations: { networkMode },
  },
});
