import { ArrowUpIcon, SquareFillIcon } from "@primer/octicons-react";
import { useState, type KeyboardEvent, type SyntheticEvent } from "react";
import { Button } from "@/components/Button";
import css from "./Chat.module.css";

interface Props {
  model?: string | null;
  disabled: boolean;
  isFollowUp: boolean;
  isAnswering: boolean;
  onAsk: (prompt: string) => void;
  onStop: () => void;
}

/** The next question can be typed while an answer comes, but not sent. */
export function Composer({ model, disabled, isFollowUp, isAnswering, onAsk, onStop }: Props) {
  const [draft, setDraft] = useState("");
  const prompt = draft.trim();

  function submit(event: SyntheticEvent) {
    event.preventDefault();
    if (isAnswering || !prompt) return;
    setDraft("");
    onAsk(prompt);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing) return;
    if (event.key === "Enter" && !event.shiftKey) submit(event);
    if (event.key === "Escape") onStop();
  }

  return (
    <form className={css.dock} onSubmit={submit}>
      <div className={css.composer}>
        <textarea
          aria-label="Question"
          placeholder={isFollowUp ? "Ask a follow-up" : "Ask a question"}
          rows={1}
          value={draft}
          disabled={disabled}
          onChange={({ target }) => setDraft(target.value)}
          onKeyDown={onKeyDown}
        />
        {isAnswering ? (
          <Button key="stop" icon={SquareFillIcon} onClick={onStop}>
            Stop
          </Button>
        ) : (
          <Button key="ask" type="submit" variant="primary" icon={ArrowUpIcon} disabled={!prompt}>
            Ask
          </Button>
        )}
      </div>
      <p className={css.hint}>
        <span className="ellipsis">{model && `Model: ${model}`}</span>
        <span className={css.keys}>Enter asks, Shift+Enter adds a line</span>
      </p>
    </form>
  );
}
