// The lists of people and of items that several views show, each row with its evidence.

import { address, amend } from "./address.js";
import { ask } from "./api.js";
import { usePages } from "./data.js";
import {
  Badge, Card, Fault, PageLink, Paged, Path, PeopleField, PersonLink, Row, counted, nameOf, submitted,
} from "./parts.js";
import { html, useState } from "./vendor/preact.js";

const LARGEST_COUNT = 255; // the index counts no further

function facts({ written, received, saved, declared, inferred, last }) {
  const amount = (count, ...nouns) => `${count < LARGEST_COUNT ? "" : "at least "}${counted(count, ...nouns)}`;
  return [
    written > 0 && `wrote ${amount(written, "message")}`,
    received > 0 && `received ${amount(received, "message")}`,
    saved > 0 && `saved ${amount(saved, "page or file", "pages or files")}`,
    last && html`last on <time>${last}</time>`,
    declared && "declared",
    inferred && "inferred from contacts",
  ].filter(Boolean);
}

// A line for each of the strongest words.
export function Evidence({ evidence = [] }) {
  const words = [...Map.groupBy(evidence, (one) => one.keyword)].slice(0, 3);
  return words.map(([keyword, all]) => {
    const known = all.flatMap(facts).map((fact, at) => [at > 0 && ", ", fact]);
    return html`<div class="note">${keyword}: ${known.length ? known : "among their topics"}</div>`;
  });
}

export const Matches = ({ pages, empty }) => html`
  <${Paged} pages=${pages} keyOf=${(one) => one.person} sizeOf=${(one) => one.score} empty=${empty}>
    ${({ person, path, evidence, shared = [] }, share) => html`
      <${Row} share=${share} detail=${[
        html`<${Evidence} evidence=${evidence} />`,
        shared.length > 0 && html`<div>Both: ${shared.join(", ")}</div>`,
        path?.length > 1 && html`<div>Reach them: <${Path} path=${path} /></div>`,
      ]}><${PersonLink} person=${person} /><//>
    `}
  <//>
`;

// Accepts whatever the page prints for a person: an address, a name or a hash's start.
async function personCalled(text) {
  const [known] = await ask("people", { person: text });
  if (known) return text;
  const { items } = await ask("search", { text, limit: 5 });
  const exact = items.filter(({ person }) => nameOf(person).toLowerCase() === text.toLowerCase());
  const found = exact.length ? exact : items;
  if (found.length === 1) return found[0].person;
  const several = `Several people are called so: ${found.map(({ person }) => person).join(", ")}.`;
  throw new Error(found.length ? several : `Nobody is called ${text}.`);
}

// About a `topic`, or about `text`, which goes in the body so that no proxy logs it.
export function Who({ topic, text }) {
  const near = address().parameters.get("near");
  const [error, setError] = useState();
  const pages = usePages("who", "who", { topic, near }, { body: text });
  async function choose(name) {
    try {
      amend({ near: name ? await personCalled(name) : null, who: null });
      setError();
    } catch (fault) {
      setError(fault);
    }
  }
  return html`
    <${Card} title="Who knows about this" about=${text ? "The longer the bar, the more evidence, and the more recent." : "The longer the bar, the more they have on this topic."}>
      <form onSubmit=${submitted(choose)}>
        <${PeopleField} initial=${near} label="Nearest to" placeholder="Nearest to a person…" />
        <button>Prefer their contacts</button>
      </form>
      ${error && html`<${Fault} error=${error} />`}
      <${Matches} pages=${pages} empty=${`Nobody. A word of private mail counts only once many people use it,
        and a sensitive one never does. Try other words.`} />
    <//>
  `;
}

export const Items = ({ pages, empty, action, explained }) => html`
  <${Paged} pages=${pages} keyOf=${(one) => `${one.kind} ${one.address}`} empty=${empty}>
    ${(item) => html`
      <${Row} detail=${explained && item.reasons.map((one) => one.text).join("; ")} action=${action?.(item)}>
        <${Badge}>${item.kind}<//> <${PageLink} ...${item} />
      <//>
    `}
  <//>
`;
