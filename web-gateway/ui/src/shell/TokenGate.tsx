import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { api, bodyOf } from "@/api/client";
import { healthQuery } from "@/api/queries";
import { Button } from "@/components/Button";
import { Field } from "@/components/Field";
import { ErrorNotice } from "@/components/Notice";
import { Loaded } from "@/components/States";
import { useTitle } from "@/lib/useTitle";
import css from "./TokenGate.module.css";

/** Asks for the access token in place of the page, whose URL stays. */
export function TokenGate({ children }: { children: ReactNode }) {
  const health = useQuery({ ...healthQuery, staleTime: Infinity });
  return <Loaded query={health}>{({ authed }) => (authed ? children : <TokenForm />)}</Loaded>;
}

function TokenForm() {
  useTitle("Sign in");
  const queryClient = useQueryClient();
  const [token, setToken] = useState("");
  const logIn = useMutation({
    mutationFn: () => bodyOf(api.POST("/api/auth", { body: { token } })),
    onSuccess: () => queryClient.resetQueries(),
  });

  return (
    <form
      className={css.form}
      onSubmit={(event) => {
        event.preventDefault();
        logIn.mutate();
      }}
    >
      <h1>Sign in</h1>
      <Field label="Access token" hint="The ACCESS_TOKEN that this service was started with.">
        {(attributes) => (
          <input
            {...attributes}
            required
            autoFocus
            type="password"
            autoComplete="current-password"
            value={token}
            onChange={(event) => setToken(event.target.value)}
          />
        )}
      </Field>
      <ErrorNotice error={logIn.error} />
      <Button type="submit" variant="primary" busy={logIn.isPending}>
        Sign in
      </Button>
    </form>
  );
}
