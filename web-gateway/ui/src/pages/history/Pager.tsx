import { useSearchParams } from "react-router";
import { LinkButton } from "@/components/Button";
import css from "@/components/Table.module.css";

interface Props {
  previousCursor?: string | null;
  nextCursor: string | null;
}

/** Links to a list's other pages, under the same filters. */
export function Pager({ previousCursor, nextCursor }: Props) {
  const [query] = useSearchParams();
  function link(label: string, cursor?: string) {
    const next = new URLSearchParams(query);
    if (cursor) next.set("cursor", cursor);
    else next.delete("cursor");
    return (
      <LinkButton to={{ search: next.toString() }} onClick={() => window.scrollTo(0, 0)}>
        {label}
      </LinkButton>
    );
  }
  return (
    <div className={css.pages}>
      {query.has("cursor") && link("Newest")}
      {previousCursor && link("Newer", previousCursor)}
      {nextCursor && link("Older", nextCursor)}
    </div>
  );
}
