// The address holds all of a view's state, so Back, a reload and a shared link show the same page.

import { useEffect, useState } from "./vendor/preact.js";

export function query(parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) =>
    [value ?? []].flat().map((one) => [name, one]),
  );
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

export const href = (view, parameters = {}) => `#/${view}${query(parameters)}`;

export function address() {
  const [view, ...rest] = location.hash.slice("#/".length).split("?");
  return { view, parameters: new URLSearchParams(rest.join("?")) };
}

function replace(changes) {
  const { view, parameters } = address();
  for (const [name, value] of Object.entries(changes)) {
    if (value == null) parameters.delete(name);
    else parameters.set(name, value);
  }
  history.replaceState(null, "", `#/${view}${parameters.size ? `?${parameters}` : ""}`);
}

// Changes some of the view's parameters, without a new entry in the history.
export function amend(changes) {
  replace(changes);
  dispatchEvent(new Event("amended"));
}

export function useEvent(name, listener, dependencies = []) {
  useEffect(() => {
    addEventListener(name, listener);
    return () => removeEventListener(name, listener);
  }, dependencies);
}

// Counts the navigations, and draws the caller again whenever the address changes.
export function useVisit() {
  const [[visit], setVisit] = useState([0]);
  useEvent("hashchange", () => setVisit(([count]) => [count + 1]));
  useEvent("amended", () => setVisit(([count]) => [count]));
  return visit;
}

const SETTLING_MILLISECONDS = 2000;
let restoring = null;
let saving;

function saveScroll() {
  clearTimeout(saving);
  if (restoring == null) replace({ at: Math.round(scrollY) || null });
}

// Lists arrive one by one, so the position is set again as the page grows, until the user moves.
function applyScroll() {
  if (restoring == null) return;
  const wanted = restoring;
  scrollTo(0, wanted.top);
  if (Math.abs(scrollY - wanted.top) > 1) return;
  setTimeout(() => restoring === wanted && (restoring = null), SETTLING_MILLISECONDS);
}

export function restoreScroll() {
  const top = Number(address().parameters.get("at")) || 0;
  restoring = top ? { top } : null;
  scrollTo(0, top);
  applyScroll();
}

history.scrollRestoration = "manual";
new ResizeObserver(applyScroll).observe(document.body);
for (const input of ["wheel", "touchstart", "pointerdown", "keydown"]) {
  addEventListener(input, () => (restoring = null), { capture: true, passive: true });
}
addEventListener("scroll", () => {
  clearTimeout(saving);
  saving = setTimeout(saveScroll, 200);
});
addEventListener("hashchange", () => clearTimeout(saving));
addEventListener("click", saveScroll, { capture: true });
