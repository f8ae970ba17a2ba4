import { SignOutIcon } from "@primer/octicons-react";
import { useMutation, useQuery } from "@tanstack/react-query";
import { api, bodyOf } from "@/api/client";
import { healthQuery } from "@/api/queries";
import { Button } from "@/components/Button";
import { clearSession } from "@/lib/storage";

export function SignOutButton() {
  const health = useQuery({ ...healthQuery, staleTime: Infinity }).data;
  const signOut = useMutation({
    mutationFn: () => bodyOf(api.DELETE("/api/auth")),
    // Loading the page anew leaves nothing that it had read in memory.
    onSuccess() {
      clearSession();
      location.reload();
    },
  });
  if (!health?.authRequired || !health.authed) return null;
  return (
    <Button
      variant={signOut.error ? "danger" : "quiet"}
      icon={SignOutIcon}
      busy={signOut.isPending}
      title={signOut.error?.message}
      onClick={() => signOut.mutate()}
    >
      <span aria-live="polite">{signOut.error ? "Not signed out" : "Sign out"}</span>
    </Button>
  );
}
