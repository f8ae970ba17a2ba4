import { Component, type ReactNode } from "react";
import { Button } from "@/components/Button";
import { Notice } from "@/components/Notice";

/** Stands in for a page that threw, as one does whose code went away with an upgrade. */
export class CrashGuard extends Component<{ children: ReactNode }, { error?: Error }> {
  state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  render() {
    const { error } = this.state;
    if (!error) return this.props.children;
    return (
      <Notice
        tone="bad"
        action={
          <Button small onClick={() => location.reload()}>
            Reload
          </Button>
        }
      >
        This page could not be shown: {error.message}
      </Notice>
    );
  }
}
