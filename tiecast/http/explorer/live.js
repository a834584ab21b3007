// The event rate, the lag, and profiles as they are republished.

import { get, pause, watch } from "./api.js";
import {
  badge, card, chips, columns, html, note, number, paged, personLink, shortName, svg,
} from "./parts.js";

const HISTORY = 60;
const FEED_LENGTH = 14;

function figure(title) {
  const [value, line] = [html("b", {}, "–"), svg("path")];
  const history = [];
  const box = card(title, value, svg("svg", { viewBox: `0 -1 ${HISTORY - 1} 41`, preserveAspectRatio: "none" }, line));
  box.classList.add("figure");
  function add(amount) {
    value.textContent = amount == null ? "–" : number(amount);
    history.push(amount ?? 0);
    history.splice(0, history.length - HISTORY);
    const [largest, first] = [Math.max(...history) || 1, HISTORY - history.length];
    const points = history.map((one, at) => `L${first + at} ${39 - (36 * one) / largest}`);
    line.setAttribute("d", `M${first} 42${points.join("")}L${HISTORY} 42`);
  }
  return { box, add };
}

function figures(signal) {
  const [rate, lag, events, people] = ["Events a second", "Events waiting in Kafka", "Events applied", "People"].map(figure);
  const state = note("");
  let last;
  async function poll() {
    const status = await get("status");
    const now = { time: performance.now() / 1000, applied: status.events.applied };
    rate.add(last && Math.max(now.applied - last.applied, 0) / (now.time - last.time));
    lag.add(status.lag);
    events.add(now.applied);
    people.add(status.people.all);
    last = now;
    const busy = Object.entries(status.stages).filter(([, stage]) => !stage.settled);
    const stages = busy.length ? `Catching up: ${busy.map(([name]) => name).join(", ")}.` : "Settled.";
    return `${stages} ${number(status.model.topics)} topics, method ${status.settings.method}.`;
  }
  (async () => {
    for (; !signal.aborted; await pause(1000)) state.textContent = await poll().catch((error) => error.message);
  })();
  return [html("div", { class: "figures" }, [rate, lag, events, people].map((one) => one.box)), state];
}

function feed(signal) {
  const box = html("div", { class: "feed" }, note("None since this page was opened."));
  const rows = new Map();
  const waiting = new Set();
  const row = ([person, { basis, interests, terms }]) => [
    html("span", { class: "label" }, personLink(person)),
    badge(basis),
    html("span", { class: "label note" }, interests[0]?.label ?? terms[0]?.term ?? ""),
  ];
  // Thousands may change in a second, so only the latest few are fetched, at a steady pace.
  async function draw() {
    const person = [...waiting].slice(-FEED_LENGTH / 2);
    waiting.clear();
    const profiles = await get("people", { person });
    person.forEach((name, at) => {
      rows.delete(name);
      if (profiles[at]) rows.set(name, profiles[at]);
    });
    for (const name of [...rows.keys()].slice(0, -FEED_LENGTH)) rows.delete(name);
    box.replaceChildren(...[...rows].reverse().flatMap(row));
  }
  watch({}, signal, (names) => names.slice(-FEED_LENGTH).forEach((name) => waiting.add(name)));
  (async () => {
    for (; !signal.aborted; await pause(400)) if (waiting.size) await draw().catch(() => {});
  })();
  return box;
}

export async function live(_, signal) {
  const draw = (all) => (all.length ? chips(all.map((one) => personLink(one, shortName(one)))) : note("Nobody yet."));
  return [
    ...figures(signal),
    columns(card("Profiles changing", feed(signal)), card("People", paged("names", { limit: 60 }, draw))),
  ];
}
