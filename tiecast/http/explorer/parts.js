// The pieces that every view is made of. Users' text only ever becomes a text node.

import { get, query } from "./api.js";

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const route = (view, parameters = {}) => `#/${view}${query(parameters)}`;
export const percent = (share) => `${(share * 100).toFixed(share < 0.0995 ? 1 : 0)}%`;
export const number = (value) => Math.round(value).toLocaleString("en");
export const note = (text) => html("p", { class: "note" }, text);
export const badge = (text, kind = text) => html("span", { class: `badge ${kind}` }, text);

// Hashed names are long, and their start is enough to tell them apart.
export const shortName = (name) => name.split("@")[0].slice(0, 18) || name;

export const personLink = (person, text = person) =>
  html("a", { href: route("person", { person }), title: person }, text);

export const pathLabel = (person, link, between) => [
  personLink(person, shortName(person)),
  html("small", {}, between.map((one) => [link, personLink(one, shortName(one))])),
];

export const topicLink = ({ topic, label }) =>
  html("a", { href: route("topic", { topic }) }, label);

export function pageLink(address, title) {
  const text = title || address;
  if (!/^https?:\/\//i.test(address)) return html("span", { title: address }, text);
  return html("a", { href: address, title: address, target: "_blank", rel: "noreferrer" }, text);
}

export const card = (title, ...children) =>
  html("section", { class: "card" }, html("h2", {}, title), children);

export const heading = (title, ...beside) =>
  html("div", { class: "heading" }, html("h1", {}, title), beside);

export const columns = (...cards) => html("div", { class: "columns" }, cards);

export const chips = (links) => html("div", { class: "chips" }, links);

export const segment = (share, kind) =>
  html("span", { class: `bar ${kind}`, style: { width: `${Math.min(share, 1) * 100}%` } });

export const bar = (share, kind = "") => html("span", { class: "track" }, segment(share, kind));

// A ranked list. Each row is a label, a value, and optionally how to write it and a bar's colour.
export function ranking(rows, empty = "Nothing yet.") {
  if (!rows.length) return note(empty);
  const largest = Math.max(...rows.map((row) => row.value)) || 1;
  const item = ({ label, value, text = percent(value), kind }) =>
    html(
      "li",
      {},
      html("span", { class: "label" }, label),
      bar(value / largest, kind),
      html("span", { class: "value" }, text),
    );
  return html("ol", { class: "ranking" }, rows.map(item));
}

export const itemRow = (item) => ({
  label: [badge(item.kind), " ", pageLink(item.address, item.title)],
  value: item.score,
  text: "",
});

export const matchRow = ({ person, score, path }) => ({
  label: path ? pathLabel(person, " ← ", path.slice(0, -1).reverse()) : personLink(person),
  value: score,
});

// A box that is filled when its answer comes, so that one slow or refused query blocks no other.
export function later(answer) {
  const box = html("div", {}, html("p", { class: "note loading" }, "Loading…"));
  answer.then(
    (content) => box.replaceChildren(...[content].flat().filter(Boolean)),
    (error) => box.replaceChildren(note(error.message)),
  );
  return box;
}

// Draws the first page of a list, with a button that adds the next.
export function paged(path, parameters, draw, items = [], offset = 0) {
  const box = later(
    get(path, { ...parameters, offset }).then((page) => {
      const all = [...items, ...page.items];
      const onclick = () => box.replaceWith(paged(path, parameters, draw, all, page.next));
      return [draw(all), page.next != null && html("button", { class: "more", onclick }, "More")];
    }),
  );
  if (items.length) box.replaceChildren(draw(items));
  return box;
}
