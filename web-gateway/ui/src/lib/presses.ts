// What holds for every button of every page. With `Button`'s `disabled`, it makes a press safe.

const SECOND_CLICK_MS = 750;
const SAME_SPOT_PX = 8;
const ACTS_ONCE = "button:not([aria-expanded], [aria-pressed], [data-repeatable])";

/**
 * A second click on the spot where a button has just acted does nothing, whatever lies there by
 * then. Toggles, and buttons with `data-repeatable`, take every click.
 */
export function ignoreSecondClicks() {
  let first: MouseEvent | undefined;
  function onClick(click: MouseEvent) {
    // A key made it.
    if (click.detail === 0) return;
    const isSecond =
      first !== undefined &&
      click.timeStamp - first.timeStamp < SECOND_CLICK_MS &&
      Math.hypot(click.clientX - first.clientX, click.clientY - first.clientY) < SAME_SPOT_PX;
    if (isSecond) {
      click.preventDefault();
      click.stopPropagation();
    } else {
      first = (click.target as Element).closest(ACTS_ONCE) ? click : undefined;
    }
  }
  window.addEventListener("click", onClick, true);
  // Whoever has typed or dropped something since means the next click.
  for (const type of ["input", "drop"]) {
    window.addEventListener(type, () => (first = undefined), true);
  }
}

/** When the focused element leaves the page, the nearest one around it that stays takes the focus. */
export function keepFocus() {
  let focused: HTMLElement[] = [];
  document.addEventListener("focusin", (event) => {
    focused = event.composedPath().filter((target) => target instanceof HTMLElement);
  });
  new MutationObserver(() => {
    if (focused[0]?.isConnected !== false) return;
    const heir = focused.find((element) => element.isConnected);
    focused = [];
    if (!heir || document.activeElement !== document.body) return;
    if (!heir.hasAttribute("tabindex") && heir.tabIndex < 0) {
      heir.tabIndex = -1;
      heir.dataset.heir = "";
    }
    heir.focus({ preventScroll: true });
  }).observe(document.body, { childList: true, subtree: true });
}
