import { useEffect, useRef } from "react";

const NEAR_END_PX = 48;

/** Keeps the page at its end while an element grows, unless the reader has scrolled up. */
export function useFollowEnd<Target extends HTMLElement>(questions: number) {
  const target = useRef<Target>(null);
  useEffect(() => {
    if (questions === 0 || !target.current) return;
    const page = document.documentElement;
    let following = true;
    let lastTop = page.scrollTop;
    const onScroll = () => {
      const isAtEnd = page.scrollHeight - page.clientHeight - page.scrollTop < NEAR_END_PX;
      following = isAtEnd || (following && page.scrollTop >= lastTop);
      lastTop = page.scrollTop;
    };
    const growth = new ResizeObserver(() => {
      if (following) page.scrollTop = page.scrollHeight;
    });
    growth.observe(target.current);
    addEventListener("scroll", onScroll);
    return () => {
      growth.disconnect();
      removeEventListener("scroll", onScroll);
    };
  }, [questions]);
  return target;
}
