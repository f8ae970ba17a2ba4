import { useMutation } from "@tanstack/react-query";
import { useNavigate } from "react-router";

/** A mutation that starts a run in the given way, and then opens its page. */
export function useStartRun(start: () => Promise<{ runId: string }>) {
  const navigate = useNavigate();
  const { mutate, isPending, error } = useMutation({ mutationFn: start });
  return {
    isPending,
    error,
    // Given here, onSuccess is dropped if the user has left the page meanwhile.
    start: () => mutate(undefined, { onSuccess: ({ runId }) => void navigate(`/runs/${runId}`) }),
  };
}
