import { ArrowUpIcon, PaperclipIcon, SquareFillIcon } from "@primer/octicons-react";
import { useRef, type KeyboardEvent, type RefObject, type SyntheticEvent } from "react";
import { Button } from "@/components/Button";
import { Notice } from "@/components/Notice";
import css from "./Composer.module.css";
import { ask, attach, detach, setDraft, stop, useChat } from "./conversation";
import { FileChips } from "./FileChips";
import { FILE_LIMITS, labelOf, utf8Size } from "./files";
import { useFileDrop } from "./useFileDrop";

// The server's limit.
const MAX_PROMPT_BYTES = 128 << 10;

interface Props {
  box: RefObject<HTMLTextAreaElement | null>;
  model?: string | null;
  disabled: boolean;
  isAnswering: boolean;
  /** A button has done its job, so typing can go on. */
  onDone: () => void;
}

/** The next question can be typed while an answer comes, but not sent. */
export function Composer({ box, model, disabled, isAnswering, onDone }: Props) {
  const { draft, files, exchanges, refusal } = useChat();
  const picker = useRef<HTMLInputElement>(null);
  const isHeldOver = useFileDrop(attach);
  const prompt = draft.trim();
  const bytes = utf8Size(prompt);
  const isTooLong = bytes > MAX_PROMPT_BYTES;
  const canAsk = !!prompt && !isTooLong && !isAnswering && !disabled;

  function submit(event: SyntheticEvent) {
    event.preventDefault();
    if (!canAsk) return;
    setDraft("");
    void ask(prompt);
    onDone();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Enter" && !event.shiftKey && !event.nativeEvent.isComposing) submit(event);
  }

  function attachDraft() {
    let name = "pasted.txt";
    for (let n = 2; files.some((file) => file.name === name); n++) name = `pasted-${n}.txt`;
    attach([new File([draft], name)]);
    setDraft("");
  }

  const thenDone =
    <Args extends unknown[]>(action: (...args: Args) => void) =>
    (...args: Args) => {
      action(...args);
      onDone();
    };

  return (
    <form className={css.form} onSubmit={submit}>
      {refusal && <Notice tone="bad">{refusal}</Notice>}
      {isTooLong && (
        <Notice
          tone="bad"
          action={
            <Button small onClick={thenDone(attachDraft)}>
              Make it a file
            </Button>
          }
        >
          This is {Math.ceil(bytes / 1024)} KiB, and a question may have {MAX_PROMPT_BYTES >> 10}.
        </Notice>
      )}
      <div className={css.composer}>
        {isHeldOver && <p className={css.dropHere}>Drop to attach: up to {FILE_LIMITS}</p>}
        <FileChips
          label="Files that programs can read"
          files={files.map(labelOf)}
          onRemove={thenDone(detach)}
        />
        <textarea
          ref={box}
          aria-label="Question"
          placeholder={exchanges.length > 0 ? "Ask a follow-up" : "Ask a question"}
          rows={1}
          value={draft}
          disabled={disabled}
          onChange={({ target }) => setDraft(target.value)}
          onKeyDown={onKeyDown}
        />
        <div className={css.tools}>
          <Button
            variant="quiet"
            icon={PaperclipIcon}
            title={`CSV, JSON or any other: up to ${FILE_LIMITS}`}
            disabled={disabled}
            onClick={() => picker.current?.click()}
          >
            Attach<span className="unseen"> files</span>
          </Button>
          <input
            ref={picker}
            type="file"
            multiple
            hidden
            onChange={({ target }) => {
              attach([...(target.files ?? [])]);
              // Or choosing the same file again would do nothing.
              target.value = "";
              onDone();
            }}
          />
          <Button icon={SquareFillIcon} disabled={!isAnswering} onClick={thenDone(stop)}>
            Stop
          </Button>
          <Button type="submit" variant="primary" icon={ArrowUpIcon} disabled={!canAsk}>
            Ask
          </Button>
        </div>
      </div>
      <p className={css.hint}>
        <span className="ellipsis">{model && `Model: ${model}`}</span>
        <span className={css.keys}>Enter asks, Shift+Enter adds a line, Esc stops</span>
      </p>
    </form>
  );
}
