import { PlusIcon } from "@primer/octicons-react";
import { useQuery } from "@tanstack/react-query";
import { lazy, Suspense, useState } from "react";
import { configQuery, healthQuery } from "@/api/queries";
import { Button } from "@/components/Button";
import { Notice } from "@/components/Notice";
import { PageHeader } from "@/components/PageHeader";
import { Loading } from "@/components/States";
import { useTitle } from "@/lib/useTitle";
import css from "./Chat.module.css";
import { Composer } from "./Composer";
import { ask, clear, stop, useExchanges } from "./conversation";
import { HowItWorks } from "./HowItWorks";
import { Samples } from "./Samples";
import { useFollowEnd } from "./useFollowEnd";

// With its Markdown parser it is most of the page's weight, and an empty chat does without it.
const ExchangeView = lazy(() => import("./ExchangeView"));

export default function ChatPage() {
  useTitle("Chat");
  const exchanges = useExchanges();
  const model = useQuery(healthQuery).data?.model;
  const lacksModel = useQuery(configQuery).data?.model.configured === false;
  const [explaining, setExplaining] = useState(false);
  const thread = useFollowEnd<HTMLDivElement>(exchanges.length);
  const isEmpty = exchanges.length === 0;
  const isAnswering = !isEmpty && !exchanges.at(-1)?.ending;

  const actions = (
    <div className="row">
      <Button variant="quiet" aria-expanded={explaining} onClick={() => setExplaining(!explaining)}>
        How it works
      </Button>
      <Button icon={PlusIcon} onClick={clear}>
        New chat
      </Button>
    </div>
  );
  return (
    <div className={css.page}>
      <PageHeader title="Chat" actions={!isEmpty && actions}>
        The model writes code, runs it, and answers from the real output.
      </PageHeader>
      {lacksModel && (
        <Notice tone="warn">
          No model is configured. Start the server with <code>ANTHROPIC_API_KEY</code> or{" "}
          <code>OPENAI_API_KEY</code>, or with <code>MODEL_BASE_URL</code> and <code>MODEL</code>{" "}
          for a local one.
        </Notice>
      )}
      {isEmpty && <Samples disabled={lacksModel} onChoose={(prompt) => void ask(prompt)} />}
      {(isEmpty || explaining) && <HowItWorks />}
      <div
        ref={thread}
        className={css.thread}
        role="log"
        aria-label="Conversation"
        aria-busy={isAnswering}
      >
        <Suspense fallback={<Loading />}>
          {exchanges.map((exchange, index) => (
            <ExchangeView key={index} exchange={exchange} isLast={index === exchanges.length - 1} />
          ))}
        </Suspense>
      </div>
      <Composer
        model={model}
        disabled={lacksModel}
        isFollowUp={!isEmpty}
        isAnswering={isAnswering}
        onAsk={(prompt) => void ask(prompt)}
        onStop={stop}
      />
    </div>
  );
}
