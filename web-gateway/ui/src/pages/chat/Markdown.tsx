import { lazy, memo, Suspense } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { shieldFigures } from "./figures";
import css from "./Markdown.module.css";
import { Source } from "./Source";

const Formula = lazy(() => import("./Formula"));

const safeUrl = (url: string) => (/^(https?:\/\/|mailto:)/i.test(url) ? url : undefined);

const Link: Components["a"] & object = ({ href, children }) =>
  href ? (
    <a href={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  ) : (
    children
  );

const COMPONENTS: Components = {
  a: Link,
  // A picture would be fetched without being asked for, and its URL can carry data away.
  img: ({ src, alt }) => <Link href={src}>{alt || "image"}</Link>,
  // The page's outline has the questions. An answer's headings all come below them.
  ...Object.fromEntries(["h1", "h2", "h4", "h5", "h6"].map((tag) => [tag, "h3"])),
  code({ node, children }) {
    const { dataTex: tex, dataBlock } = node?.properties ?? {};
    if (typeof tex !== "string") return <code>{children}</code>;
    return (
      <Suspense fallback={children}>
        <Formula tex={tex} isBlock={!!dataBlock} written={children} />
      </Suspense>
    );
  },
  pre({ node }) {
    const code = node?.children[0];
    if (code?.type !== "element") return null;
    const language = String(code.properties.className ?? "").replace("language-", "");
    const text = code.children.map((child) => (child.type === "text" ? child.value : "")).join("");
    return <Source className={css.fence} code={text} language={language} />;
  },
  table: ({ children }) => (
    <div className={css.table} tabIndex={0}>
      <table>{children}</table>
    </div>
  ),
  input: ({ checked }) => (checked ? "☑" : "☐"),
};

/** Untrusted text. Raw HTML is shown as text, and only web and mail links work. */
export const Markdown = memo(function Markdown({
  text,
  hasCursor,
}: {
  text: string;
  hasCursor: boolean;
}) {
  const { source, restore } = shieldFigures(text);
  return (
    <div className={css.markdown} data-cursor={hasCursor || undefined}>
      <ReactMarkdown
        remarkPlugins={[[remarkGfm, { singleTilde: false }], restore]}
        components={COMPONENTS}
        urlTransform={safeUrl}
      >
        {source}
      </ReactMarkdown>
    </div>
  );
});
