// The model's topics, and one topic.

import { href } from "./address.js";
import { Items, Who } from "./answers.js";
import { useGet, usePages } from "./data.js";
import {
  Badge, Card, Columns, Heading, List, Loaded, Note, Paged, Row, SearchLink, Stack, percent, submitted, useChange,
} from "./parts.js";
import { html } from "./vendor/preact.js";

function NoTopics() {
  const cause = useGet("status").data?.stages.train.outcome;
  return html`
    There are no topics yet${cause ? `: ${cause}` : ""}. They are learned from the text of mail, bookmarks and files, once
    enough people have written; <code>tiecast retrain</code> asks for a training.
  `;
}

function Flags({ hidden, generic }) {
  if (hidden) return html`<${Badge}>hidden<//>`;
  return generic && html`<${Badge}>general: shown only for those who stand out in it<//>`;
}

export function Topics() {
  const pages = usePages("rows", "topics", { hidden: true }, { step: 60 });
  return html`
    <${Heading} title="Topics"><${Note}>Sets of words that are often used together, learned from what people write.<//><//>
    <${Paged} pages=${pages} keyOf=${(one) => one.topic} kind="tiles" empty=${html`<${NoTopics} />`}>
      ${({ topic, label, keywords, ...flags }) => html`<div class="card">
        <a href=${href("topic", { topic })}><b>${label}</b></a> <${Flags} ...${flags} />
        <${Note}>${keywords.slice(0, 12).join(" · ")}<//>
      </div>`}
    <//>
  `;
}

function Curation({ topic, model, label, hidden }) {
  const [change, progress] = useChange();
  const curate = (edit) => change("curation", { topic }, { ...edit, model });
  return html`<${Card} title="Rename or hide" about="A hidden topic leaves every profile. Both last through retraining.">
    <form onSubmit=${submitted((text) => curate({ label: text }))}>
      <input name="text" aria-label="New name" placeholder=${label} maxlength="100" />
      <button>Rename</button>
    </form>
    <div class="actions">
      <button onClick=${() => curate({ hidden: !hidden })}>${hidden ? "Show this topic again" : "Hide this topic"}</button>
    </div>
    ${progress}
  <//>`;
}

function Details({ found }) {
  const { topic, keywords, weights } = found;
  const items = usePages("items", "items", { topic });
  return html`<${Columns}>
    <${Stack}>
      <${Card} title="Words" about="Each word's share of all that is written on this topic.">
        <${List} items=${keywords.slice(0, 12).map((word, at) => [word, weights[at]])} keyOf=${([word]) => word}>
          ${([word, weight]) => html`<${Row} share=${weight / weights[0]} value=${percent(weight)}><${SearchLink} text=${word} /><//>`}
        <//>
      <//>
      <${Curation} ...${found} />
    <//>
    <${Who} topic=${topic} />
    <${Card} title="Pages, files and threads">
      <${Items} pages=${items} empty="None. Public bookmarks, files and list mail are listed here; tiecast import --public marks them." />
    <//>
  <//>`;
}

export function Topic({ parameters }) {
  const answer = useGet("topic", { topic: parameters.get("topic") });
  return html`
    <${Heading} title=${answer.data?.label ?? "Topic"}><${Flags} ...${answer.data} /><//>
    <${Loaded} answer=${answer}>${(found) => html`<${Details} found=${found} />`}<//>
  `;
}
