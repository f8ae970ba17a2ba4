import { memo } from "react";
import { Button } from "@/components/Button";
import { Notice } from "@/components/Notice";
import { Spinner } from "@/components/ToneIcon";
import { CallCard } from "./CallCard";
import css from "./Chat.module.css";
import { ask, retry } from "./conversation";
import { isCall, type Ending, type Exchange } from "./exchange";
import { TypedText } from "./TypedText";

export default memo(function ExchangeView({
  exchange,
  isLast,
}: {
  exchange: Exchange;
  isLast: boolean;
}) {
  const { prompt, parts, ending } = exchange;
  const last = parts.at(-1);
  const awaitsModel = !ending && (!last || (isCall(last) && last.result));
  return (
    <article className={css.exchange}>
      <h2 className={css.prompt}>{prompt}</h2>
      {parts.map((part) =>
        isCall(part) ? (
          <CallCard key={part.id} call={part} hasEnded={!!ending} />
        ) : (
          <TypedText
            key={part.block}
            text={part.text}
            isOpen={!ending && part === last}
            isLast={isLast && part === last}
          />
        ),
      )}
      {awaitsModel && (
        <p className="row muted">
          <Spinner size={14} /> {last ? "Reading the output…" : "Thinking…"}
        </p>
      )}
      {ending && <EndingNotice ending={ending} isLast={isLast} isEmpty={!last} />}
    </article>
  );
});

function EndingNotice({
  ending,
  isLast,
  isEmpty,
}: {
  ending: Ending;
  isLast: boolean;
  isEmpty: boolean;
}) {
  const offer = (label: string, action: () => void) =>
    isLast && (
      <Button small onClick={action}>
        {label}
      </Button>
    );
  if (ending.kind === "failed") {
    return (
      <Notice tone="bad" action={offer("Try again", retry)}>
        {ending.error}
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
