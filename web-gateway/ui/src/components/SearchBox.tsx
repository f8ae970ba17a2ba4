import css from "./SearchBox.module.css";

export function SearchBox({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange: (value: string) => void;
}) {
  return (
    <input
      type="search"
      className={css.search}
      aria-label={label}
      placeholder={label}
      value={value}
      spellCheck={false}
      onChange={(event) => onChange(event.target.value)}
    />
  );
}

/** The items whose text has the query in it, in any letter case. */
export function matching<Item>(
  items: Item[],
  query: string,
  textOf: (item: Item) => string,
): Item[] {
  const wanted = query.trim().toLowerCase();
  return wanted ? items.filter((item) => textOf(item).toLowerCase().includes(wanted)) : items;
}
