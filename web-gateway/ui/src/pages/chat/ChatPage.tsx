import { PlusIcon } from "@primer/octicons-react";
import { useQuery } from "@tanstack/react-query";
import { lazy, Suspense, useCallback, useEffect, useRef, useState } from "react";
import { configQuery, healthQuery } from "@/api/queries";
import { Button } from "@/components/Button";
import { Notice } from "@/components/Notice";
import { PageHeader } from "@/components/PageHeader";
import { Loading } from "@/components/States";
import { useTitle } from "@/lib/useTitle";
import css from "./Chat.module.css";
import { Composer } from "./Composer";
import { ask, attach, clear, stop, useChat } from "./conversation";
import { HowItWorks } from "./HowItWorks";
import { Samples, type Sample } from "./Samples";
import { useFollowEnd } from "./useFollowEnd";

// With its Markdown parser it is most of the page's weight, and an empty chat does without it.
const ExchangeView = lazy(() => import("./ExchangeView"));

const RISKS = {
  files: "The browser has no room for this chat's files, so a reload would lose them.",
  chat: "The browser's storage is full or blocked, so a reload would lose this chat.",
  draft: "The browser's storage is full or blocked, so a reload would lose what you type.",
};

function stopOnEscape(event: KeyboardEvent) {
  if (event.key === "Escape" && !event.isComposing) stop();
}

export default function ChatPage() {
  useTitle("Chat");
  const { exchanges, atRisk, isDraftAtRisk } = useChat();
  const model = useQuery(healthQuery).data?.model;
  const lacksModel = useQuery(configQuery).data?.model.configured === false;
  const [explaining, setExplaining] = useState(false);
  const content = useFollowEnd<HTMLDivElement>(exchanges.length);
  const dock = useRef<HTMLDivElement>(null);
  const box = useRef<HTMLTextAreaElement>(null);
  const isEmpty = exchanges.length === 0;
  const isAnswering = !isEmpty && !exchanges.at(-1)?.ending;
  const risk = atRisk ?? (isDraftAtRisk && "draft");

  useEffect(() => {
    addEventListener("keydown", stopOnEscape);
    return () => removeEventListener("keydown", stopOnEscape);
  }, []);

  // On a phone that would raise the keyboard over the answer.
  const backToBox = useCallback(() => {
    if (!matchMedia("(pointer: coarse)").matches) box.current?.focus({ preventScroll: true });
  }, []);

  // To the browser, what lies under the two bars is in sight already.
  function revealFocused(element: HTMLElement) {
    if (!element.matches(":focus-visible") || "heir" in element.dataset) return;
    element.style.scrollMarginBlock = `64px ${dock.current?.offsetHeight ?? 0}px`;
    element.scrollIntoView({ block: "nearest" });
  }

  function askSample({ prompt, file }: Sample) {
    if (file) attach([new File([file.text], file.name)]);
    void ask(prompt);
    backToBox();
  }

  function startAnew() {
    clear();
    setExplaining(false);
    backToBox();
  }

  function toggleExplanation() {
    setExplaining(!explaining);
    if (!explaining) scrollTo(0, 0);
  }

  return (
    <div className={css.page}>
      {isEmpty ? (
        <PageHeader title="Chat">
          The model writes code, runs it on your files, and answers from the real output.
        </PageHeader>
      ) : (
        <header className={css.bar}>
          <h1>Chat</h1>
          <Button variant="quiet" aria-expanded={explaining} onClick={toggleExplanation}>
            How it works
          </Button>
          <Button icon={PlusIcon} onClick={startAnew}>
            New chat
          </Button>
        </header>
      )}
      <div ref={content} className="stack" onFocus={({ target }) => revealFocused(target)}>
        {lacksModel && (
          <Notice tone="warn">
            No model is configured. Start the server with <code>ANTHROPIC_API_KEY</code> or{" "}
            <code>OPENAI_API_KEY</code>, or with <code>MODEL_BASE_URL</code> and <code>MODEL</code>{" "}
            for a local one.
          </Notice>
        )}
        {isEmpty && <Samples disabled={lacksModel} onChoose={askSample} />}
        {(isEmpty || explaining) && <HowItWorks />}
        <div className={css.thread} role="log" aria-label="Conversation" aria-busy={isAnswering}>
          <Suspense fallback={<Loading />}>
            {exchanges.map((exchange, index) => (
              <ExchangeView
                key={index}
                exchange={exchange}
                isLast={index === exchanges.length - 1}
                onAsked={backToBox}
              />
            ))}
          </Suspense>
        </div>
      </div>
      <div ref={dock} className={css.dock}>
        {risk && <Notice tone="warn">{RISKS[risk]}</Notice>}
        <Composer
          box={box}
          model={model}
          disabled={lacksModel}
          isAnswering={isAnswering}
          onDone={backToBox}
        />
      </div>
    </div>
  );
}
