import type { Span } from "@/lib/ansi";

export function Spans({ spans }: { spans: Span[] }) {
  return spans.map(({ text, style }, index) =>
    style ? (
      <span key={index} style={style}>
        {text}
      </span>
    ) : (
      text
    ),
  );
}
