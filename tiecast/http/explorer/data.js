// Answers that stay current. They are polled: a browser allows a server only six connections,
// so a stream in each tab would freeze them all.

import { address, amend } from "./address.js";
import { ask } from "./api.js";
import { useEffect, useRef, useState } from "./vendor/preact.js";

const LARGEST_PAGE = 1000;
const IDLE_SHARE = 10; // a slow answer is asked for less often

export const refresh = () => dispatchEvent(new Event("refresh"));

// A fault that will pass leaves the last answer on screen. Any other replaces it.
const mayPass = (error) => !error.status || error.status >= 500;

// `question` identifies what `load` asks. The answer stays while only `extent` changes.
export function useAnswer(question, load, { every = 3000, extent } = {}) {
  const key = JSON.stringify(question);
  const [state, setState] = useState({});
  useEffect(() => {
    let timer;
    let latest = 0;
    async function poll() {
      clearTimeout(timer);
      const [turn, started] = [++latest, performance.now()];
      const outcome = await load().then((data) => ({ data }), (error) => ({ error }));
      if (turn !== latest) return;
      setState((last) => ({
        key,
        data: outcome.error && mayPass(outcome.error) && last.key === key ? last.data : undefined,
        ...outcome,
      }));
      const wait = Math.min(Math.max(every, IDLE_SHARE * (performance.now() - started)), 30_000);
      timer = setTimeout(() => document.hidden || poll(), wait);
    }
    const resume = () => document.hidden || poll();
    addEventListener("refresh", poll);
    document.addEventListener("visibilitychange", resume);
    poll();
    return () => {
      latest = NaN;
      clearTimeout(timer);
      removeEventListener("refresh", poll);
      document.removeEventListener("visibilitychange", resume);
    };
  }, [key, extent]);
  return state.key === key ? state : {};
}

export const useGet = (path, parameters = {}, options = {}) =>
  useAnswer([path, parameters], () => ask(path, parameters), options);

// A list's first rows. How many is kept in the address, under `name`.
export function usePages(name, path, parameters, { step = 10, body } = {}) {
  const rows = Math.max(Math.trunc(address().parameters.get(name)) || step, 1);
  async function load() {
    const items = [];
    for (let offset = 0; ; ) {
      const limit = Math.min(rows - offset, LARGEST_PAGE);
      const page = await ask(path, { ...parameters, limit, offset }, body).catch((error) => {
        if (offset === 0 || mayPass(error)) throw error;
        return { items: [], next: null, end: error.message };
      });
      items.push(...page.items);
      offset = page.next;
      if (offset == null || offset >= rows) return { ...page, items };
    }
  }
  const answer = useAnswer([path, parameters, body], load, { extent: rows });
  function more() {
    amend({ [name]: answer.data.items.length + step });
    if (answer.error) refresh();
  }
  return { ...answer, more };
}

// Whether the pointer or the keyboard is in an element, which takes the returned handlers.
export function useAttention() {
  const [[pointed, focused], set] = useState([false, false]);
  const point = (value) => () => set(([, focus]) => [value, focus]);
  const focus = (value) => set(([pointer]) => [pointer, value]);
  const handlers = {
    onPointerEnter: point(true),
    onPointerLeave: point(false),
    onFocusIn: () => focus(true),
    onFocusOut: (event) => focus(event.currentTarget.contains(event.relatedTarget)),
  };
  return [pointed || focused, handlers];
}

// [key, item] for each row. While the user is in a list no row moves: new ones come last, and one
// that has gone keeps its place, without its item.
export function useSteadyRows(items, keyOf, steady) {
  const order = useRef([]);
  const byKey = new Map(items.map((item) => [keyOf(item), item]));
  order.current = [...new Set([...(steady ? order.current : []), ...byKey.keys()])];
  return order.current.map((key) => [key, byKey.get(key)]);
}
