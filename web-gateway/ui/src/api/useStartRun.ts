import { useMutation } from "@tanstack/react-query";
import { useRef } from "react";
import { useNavigate } from "react-router";

/** A mutation that starts one run in the given way, and then opens its page. */
export function useStartRun(
  request: () => Promise<{ runId: string }>,
  onRefused?: (error: Error) => void,
) {
  const navigate = useNavigate();
  const { mutate, isPending, isSuccess, error } = useMutation({ mutationFn: request });
  // Two presses may come before the next render.
  const isTaken = useRef(false);
  function start() {
    if (isTaken.current) return;
    isTaken.current = true;
    mutate(undefined, {
      // Given here, these are dropped if the user has left the page meanwhile.
      onSuccess: ({ runId }) => void navigate(`/runs/${runId}`),
      onError: (refusal) => {
        isTaken.current = false;
        onRefused?.(refusal);
      },
    });
  }
  // This page stays while the next one loads.
  return { start, isPending: isPending || isSuccess, error };
}
