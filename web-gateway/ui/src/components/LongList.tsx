import { useVirtualizer } from "@tanstack/react-virtual";
import clsx from "clsx";
import { useEffect, useLayoutEffect, useRef, type ReactNode } from "react";
import css from "./LongList.module.css";

// Up to here every item is in the page, where the browser can search and select it.
const MAX_WHOLE = 300;

/** An item to scroll to and focus. It is asked for until `onDone` is called. */
export interface Reveal {
  index: number;
  onDone: () => void;
}

interface Props<Item> {
  label: string;
  items: Item[];
  /** An item's usual height, in pixels. Real ones are measured. */
  itemHeight: number;
  /** Lower it for items that are costly to render. */
  maxWhole?: number;
  /** Starts at the end, and stays there as items come, unless the user scrolls up. */
  followEnd?: boolean;
  reveal?: Reveal;
  /** Must limit the height. */
  className?: string;
  children: (item: Item) => ReactNode;
}

/** A scrolling list. Of a long one, only the items in view are rendered. */
export function LongList<Item>({
  label,
  items,
  itemHeight,
  maxWhole = MAX_WHOLE,
  followEnd,
  reveal,
  className,
  children,
}: Props<Item>) {
  const scroller = useRef<HTMLDivElement>(null);
  const atEnd = useRef(true);
  const windowed = items.length > maxWhole;
  const virtualizer = useVirtualizer({
    enabled: windowed,
    count: items.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => itemHeight,
    overscan: 20,
  });
  const height = virtualizer.getTotalSize();
  const inView = virtualizer.getVirtualItems();

  useLayoutEffect(() => {
    const element = scroller.current;
    if (followEnd && atEnd.current && element) element.scrollTop = element.scrollHeight;
  }, [followEnd, items, height]);

  useEffect(() => {
    if (!reveal) return;
    const item = scroller.current?.querySelector<HTMLElement>(`[data-index="${reveal.index}"]`);
    // Scrolling renders it, and that runs this again.
    if (!item) {
      virtualizer.scrollToIndex(reveal.index, { align: "center" });
      return;
    }
    item.tabIndex = -1;
    item.focus({ preventScroll: true });
    item.scrollIntoView({ block: "center" });
    reveal.onDone();
  });

  return (
    <div
      ref={scroller}
      className={clsx(css.scroller, className)}
      role="group"
      aria-label={label}
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        atEnd.current = scrollHeight - scrollTop - clientHeight < itemHeight;
      }}
    >
      {windowed ? (
        <div style={{ height, paddingTop: inView[0]?.start }}>
          {inView.map(({ index }) => (
            <div key={index} ref={virtualizer.measureElement} data-index={index}>
              {children(items[index] as Item)}
            </div>
          ))}
        </div>
      ) : (
        items.map((item, index) => (
          <div key={index} data-index={index}>
            {children(item)}
          </div>
        ))
      )}
    </div>
  );
}
