import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { generatePath, Navigate, useLocation, useParams } from "react-router";
import { Loaded } from "@/components/States";
import { NotFound } from "@/shell/NotFound";
import { evalsQuery } from "./queries";

const ID_LENGTH = 36;

/** The pages show short ids, and the API takes whole ones. This completes those in the URL. */
export function WholeIds({ path, children }: { path: string; children: ReactNode }) {
  const ids = useParams();
  const short = Object.entries(ids).find(([, id = ""]) => id.length < ID_LENGTH);
  if (!short) return children;
  const [name, start = ""] = short;
  return <Completion start={start} pathOf={(id) => generatePath(path, { ...ids, [name]: id })} />;
}

function Completion({ start, pathOf }: { start: string; pathOf: (id: string) => string }) {
  const { search } = useLocation();
  const query = useQuery({ ...evalsQuery({ search: start }), refetchInterval: false });
  return (
    <Loaded query={query}>
      {({ evals }) => {
        const [found, another] = evals.filter(({ id }) => id.startsWith(start.toLowerCase()));
        if (!found) return <NotFound what="evaluation" />;
        return (
          <Navigate replace to={another ? `/evals?search=${start}` : pathOf(found.id) + search} />
        );
      }}
    </Loaded>
  );
}
