import { host } from "./host.mjs";

/** @type {Map<number, { due: number, repeat: number | null, fire: () => void }>} */
const timers = new Map();
let lastId = 0;

/** @param {boolean} repeats */
function scheduler(repeats) {
  /** @param {(...values: unknown[]) => void} callback @param {unknown} delay @param {unknown[]} values */
  return (callback, delay, ...values) => {
    const wait = Math.max(Number(delay) || 0, 0);
    const fire = () => callback(...values);
    timers.set(++lastId, { due: Date.now() + wait, repeat: repeats ? wait : null, fire });
    return lastId;
  };
}

/** @param {number} id */
const cancel = (id) => void timers.delete(id);

export const timerGlobals = {
  setTimeout: scheduler(false),
  setInterval: scheduler(true),
  clearTimeout: cancel,
  clearInterval: cancel,
};

/** Sleeps until the earliest timer is due, and gives its callback. Null if there is none. */
export function awaitTimer() {
  if (timers.size === 0) return null;
  const [id, timer] = [...timers].reduce((best, next) => (next[1].due < best[1].due ? next : best));
  host.sleep(timer.due - Date.now());
  if (timer.repeat === null) timers.delete(id);
  else timer.due = Date.now() + timer.repeat;
  return timer.fire;
}
