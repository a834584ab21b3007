// The pieces that views are made of. Users' text only ever becomes a text node.

import { href } from "./address.js";
import { ask, displayName } from "./api.js";
import { refresh, useAttention, useSteadyRows } from "./data.js";
import { html, useEffect, useId, useLayoutEffect, useRef, useState } from "./vendor/preact.js";

export const number = (value) => Math.round(value).toLocaleString("en");
export const counted = (value, one, many = `${one}s`) => `${number(value)} ${Math.round(value) === 1 ? one : many}`;

export function percent(share) {
  if (share < 0.001) return "<0.1%";
  return `${(share * 100).toFixed(share < 0.0995 ? 1 : 0)}%`;
}

// A keyed hash is long, and its start is enough to tell people apart.
const shortened = (person) => (/^#[0-9a-f]{32}$/.test(person) ? person.slice(0, 9) : person);
export const nameOf = (person) => displayName(person) ?? shortened(person);

export const Note = ({ children }) => html`<p class="note">${children}</p>`;
export const Badge = ({ kind, children }) => html`<span class="badge ${kind ?? ""}">${children}</span>`;
export const Columns = ({ children }) => html`<div class="columns">${children}</div>`;
export const Stack = ({ children }) => html`<div class="stack">${children}</div>`;

export function Heading({ title, children }) {
  useEffect(() => void (document.title = `${title} · tiecast`), [title]);
  return html`<div class="heading"><h1>${title}</h1>${children}</div>`;
}

// `about` says what the card's terms and figures mean.
export function Card({ title, about, children }) {
  return html`<section class="card">
    <h2>${title}</h2>
    ${about && html`<p class="note about">${about}</p>`} ${children}
  </section>`;
}

// Two people may share a name, so the address stands beside it, except in a path.
export const PersonLink = ({ person, brief }) => html`
  <a href=${href("person", { person })} title=${person}>${nameOf(person)}</a>
  ${!brief && displayName(person) && html` <small>${person}</small>`}
`;

export const Path = ({ path }) =>
  path.map((person, at) => [at > 0 && " → ", html`<${PersonLink} person=${person} brief />`]);

export const TopicLink = ({ topic, label }) => html`<a href=${href("topic", { topic })}>${label}</a>`;
export const TagsLink = ({ tags }) => html`<a href=${href("tag", { tag: tags })}>${tags.join(" + ")}</a>`;
export const SearchLink = ({ text }) => html`<a href=${href("search", { text })}>${text}</a>`;

export function PageLink({ address, title }) {
  if (!/^https?:\/\//i.test(address)) return html`<span title=${address}>${title || address}</span>`;
  return html`<a href=${address} title=${address} target="_blank" rel="noreferrer">${title || address}</a>`;
}

// `parts` are [kind, share of the whole track].
export const Bar = ({ parts }) => html`
  <span class="track">
    ${parts.map(([kind, share]) => html`<span class="bar ${kind}" style=${{ width: `${Math.min(share, 1) * 100}%` }} />`)}
  </span>
`;

export const Row = ({ share, parts = [["inferred", share]], value, detail, action, children }) => html`
  <div class="row">
    <span class="label">${children}</span>
    ${parts[0][1] != null && html`<${Bar} parts=${parts} />`}
    ${value != null && html`<span class="value">${value}</span>`} ${action}
  </div>
  ${detail && html`<div class="note detail">${detail}</div>`}
`;

export const Fault = ({ error }) => html`<p class="fault" role="status">${error.message}</p>`;

// Draws an answer once it is there, and any fault beside it.
export const Loaded = ({ answer: { data, error }, children }) => [
  data !== undefined && children(data),
  error && html`<${Fault} error=${error} />`,
  data === undefined && !error && html`<p class="note loading">Loading…</p>`,
];

function Entry({ item, children }) {
  const [element, height] = [useRef(), useRef()];
  useLayoutEffect(() => void (item !== undefined && (height.current = element.current.offsetHeight)));
  if (item !== undefined) return html`<li ref=${element}>${children(item)}</li>`;
  return html`<li class="note" style=${{ height: `${height.current}px` }}>No longer listed</li>`;
}

export function List({ items, keyOf, kind = "rows", children }) {
  const [attended, handlers] = useAttention();
  return html`<ol class=${kind} ...${handlers}>
    ${useSteadyRows(items, keyOf, attended).map(
      ([key, item]) => html`<${Entry} key=${key} item=${item}>${children}<//>`,
    )}
  </ol>`;
}

// A list from `usePages`. Each row is drawn from its item and the largest `sizeOf` any.
export function Paged({ pages, keyOf, sizeOf = () => 1, kind, empty, children }) {
  return html`<${Loaded} answer=${pages}>
    ${({ items, next, cause, end }) => {
      if (!items.length) return html`<${Note}>${cause ?? empty}<//>`;
      const largest = items.reduce((most, item) => Math.max(most, sizeOf(item)), 0) || 1;
      return html`
        <${List} items=${items} keyOf=${keyOf} kind=${kind}>${(item) => children(item, sizeOf(item) / largest)}<//>
        ${next != null && html`<button class="more" onClick=${pages.more}>More</button>`}
        ${end && html`<${Note}>The list ends here: ${end}<//>`}
      `;
    }}
  <//>`;
}

// Runs a request that changes the store, and gives its progress or fault to show.
export function useChange() {
  const [state, setState] = useState({});
  async function change(path, parameters, body) {
    if (state.busy) return;
    setState({ busy: true });
    setState(await ask(path, parameters, body).then(() => ({ done: true }), (error) => ({ error })));
    refresh();
  }
  const progress = state.busy ? "Saving…" : state.done && "Saved.";
  return [change, state.error ? html`<${Fault} error=${state.error} />` : html`<p class="note" role="status">${progress}</p>`];
}

// A text field that suggests people as one types.
export function PeopleField({ initial, label, ...attributes }) {
  const [list, field] = [useId(), useRef()];
  const [people, setPeople] = useState([]);
  useLayoutEffect(() => void (field.current.value = initial ?? ""), [initial]);
  async function suggest({ target: { value: text } }) {
    const found = text.trim() && text.length < 100 && (await ask("search", { text, limit: 8 }).catch(() => null));
    if (field.current?.value === text) setPeople(found?.items ?? []);
  }
  return html`
    <input ref=${field} name="text" list=${list} aria-label=${label} autocomplete="off" onInput=${suggest} ...${attributes} />
    <datalist id=${list}>${people.map(({ person, name }) => html`<option value=${person}>${name}</option>`)}</datalist>
  `;
}

export const submitted = (handle) => (event) => {
  event.preventDefault();
  handle(event.currentTarget.elements.text.value.trim());
};
