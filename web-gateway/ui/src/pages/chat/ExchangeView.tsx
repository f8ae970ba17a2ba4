import { Fragment, memo } from "react";
import { Button } from "@/components/Button";
import { CopyButton } from "@/components/CopyButton";
import { Notice } from "@/components/Notice";
import { Spinner } from "@/components/ToneIcon";
import { asSentence } from "@/lib/format";
import { CallCard } from "./CallCard";
import css from "./Chat.module.css";
import { ask, retry } from "./conversation";
import { answerOf, isCall, type Call, type Ending, type Exchange } from "./exchange";
import { FileChips } from "./FileChips";
import { TypedText } from "./TypedText";
import { WrittenFile } from "./WrittenFile";

interface Props {
  exchange: Exchange;
  isLast: boolean;
  /** One of its buttons has asked a question, and is gone. */
  onAsked: () => void;
}

const mayScroll = (prompt: string) => prompt.length > 250 || prompt.split("\n").length > 6;

export default memo(function ExchangeView({ exchange, isLast, onAsked }: Props) {
  const { prompt, attached = [], parts, retrying, ending } = exchange;
  const last = parts.at(-1);
  const awaitsModel = !ending && (!last || (isCall(last) && last.result));
  const answer = ending && answerOf(exchange);
  return (
    <article className={css.exchange}>
      {attached.length > 0 && (
        <div className={css.attached}>
          <FileChips label="Attached files" files={attached} />
        </div>
      )}
      <h2 className={css.prompt} tabIndex={mayScroll(prompt) ? 0 : undefined}>
        {prompt}
      </h2>
      {parts.map((part) =>
        isCall(part) ? (
          <Fragment key={part.id}>
            <CallCard call={part} hasEnded={!!ending} />
            <FilesOf call={part} />
          </Fragment>
        ) : (
          <TypedText
            key={part.block}
            text={part.text}
            isOpen={!ending && part === last}
            isLast={isLast && part === last}
          />
        ),
      )}
      {retrying && !ending ? (
        <Notice tone="busy">Retrying. {retrying}</Notice>
      ) : (
        awaitsModel && (
          <p className="row muted">
            <Spinner size={14} /> {last ? "Reading the output…" : "Thinking…"}
          </p>
        )
      )}
      {answer && (
        <div className={css.copy}>
          <CopyButton what="the answer" text={() => answer} />
        </div>
      )}
      {ending && <EndingNotice ending={ending} isLast={isLast} isEmpty={!last} onAsked={onAsked} />}
    </article>
  );
});

function FilesOf({ call: { result, lostFiles } }: { call: Call }) {
  if (!lostFiles) return result?.files?.map((file) => <WrittenFile key={file.name} file={file} />);
  return <p className="muted">Lost in a reload: {lostFiles.join(", ")}</p>;
}

function EndingNotice({
  ending,
  isLast,
  isEmpty,
  onAsked,
}: Omit<Props, "exchange"> & { ending: Ending; isEmpty: boolean }) {
  const offer = (label: string, action: () => void) =>
    isLast && (
      <Button
        small
        onClick={() => {
          action();
          onAsked();
        }}
      >
        {label}
      </Button>
    );
  if (ending.kind === "failed") {
    return (
      <Notice tone="bad" action={offer("Try again", retry)}>
        {asSentence(ending.error.replace(/\.$/, ""))}
      </Notice>
    );
  }
  if (ending.kind === "stopped") {
    return (
      <Notice tone="plain" action={offer("Ask again", retry)}>
        Stopped. The model will not remember this question.
      </Notice>
    );
  }
  const notice = ending.notice ?? (isEmpty && "The model gave no answer.");
  return (
    notice && (
      <Notice
        tone="warn"
        action={ending.cutShort && offer("Continue", () => void ask("Continue."))}
      >
        {notice}
      </Notice>
    )
  );
}
