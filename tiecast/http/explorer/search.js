// The first page, and what a search finds.

import { href } from "./address.js";
import { Who } from "./answers.js";
import { useGet, usePages } from "./data.js";
import {
  Card, Columns, Heading, Loaded, Note, Paged, PeopleField, PersonLink, Row, SearchLink, Stack,
  TagsLink, TopicLink, counted, submitted,
} from "./parts.js";
import { html } from "./vendor/preact.js";

const LONGEST_NAME = 100; // a longer text is a pasted message

export const SearchBox = ({ text }) => html`
  <form role="search" onSubmit=${submitted((text) => text && (location.hash = href("search", { text })))}>
    <${PeopleField} initial=${text} type="search" maxlength="20000" label="Search"
      placeholder="A person, subject, tag or message" />
    <button class="primary">Search</button>
  </form>
`;

const Chips = ({ children }) => html`<ul class="chips">${children.map((one) => html`<li>${one}</li>`)}</ul>`;

function Examples({ people, subjects, tags }) {
  if (!people.length) {
    return html`<${Note}>
      The store has nobody yet. Fill it with <code>tiecast replay FILE</code>, or run${" "}
      <code>tiecast worker</code> and publish events to Kafka.
    <//>`;
  }
  return html`<${Columns}>
    <${Card} title="Look someone up" about="What they are interested in, why, and what to suggest to them.">
      <${Chips}>${people.map((person) => html`<${PersonLink} person=${person} brief />`)}<//>
    <//>
    <${Card} title="Find who knows a subject" about="Or paste a message, to see whom it should go to.">
      ${subjects.length
        ? html`<${Chips}>${subjects.map((text) => html`<${SearchLink} text=${text} />`)}<//>`
        : html`<${Note}>No subjects yet. <a href=${href("topics")}>Topics</a> says why.<//>`}
    <//>
    ${tags.length > 0 && html`<${Card} title="Follow a tag" about="Who bookmarks under it, and which pages.">
      <${Chips}>${tags.map((tag) => html`<${TagsLink} tags=${[tag]} />`)}<//>
    <//>`}
  <//>`;
}

export function Home() {
  const examples = useGet("examples", {}, { every: 10_000 });
  return html`
    <div class="welcome">
      <${Heading} title="Who is interested in what" />
      <p>
        tiecast learns people's interests from their mail, bookmarks and files. For those who never
        write, it infers them from their contacts. The <a href=${href("map")}>map</a> shows the whole organisation.
      </p>
      <${SearchBox} />
    </div>
    <${Loaded} answer=${examples}>${(data) => html`<${Examples} ...${data} />`}<//>
  `;
}

function Named({ text }) {
  const people = usePages("people", "search", { text });
  const topics = usePages("topics", "topics", { words: text }, { step: 5 });
  const tags = usePages("tags", "tags/search", { prefix: text }, { step: 5 });
  return html`<${Stack}>
    <${Card} title="People of that name">
      <${Paged} pages=${people} keyOf=${(one) => one.person} empty="No name or address has these words.">
        ${({ person }) => html`<${Row}><${PersonLink} person=${person} /><//>`}
      <//>
    <//>
    <${Card} title="Topics" about="A topic is a set of words that are often used together.">
      <${Paged} pages=${topics} keyOf=${(one) => one.topic} empty="No topic has these words.">
        ${(topic) => html`<${Row}><${TopicLink} ...${topic} /><//>`}
      <//>
    <//>
    <${Card} title="Tags">
      <${Paged} pages=${tags} keyOf=${(one) => one.tag} empty="No bookmark has a tag that starts so.">
        ${({ tag, posts }) => html`<${Row} detail=${counted(posts, "bookmark")}><${TagsLink} tags=${[tag]} /><//>`}
      <//>
    <//>
  <//>`;
}

export function Search({ parameters }) {
  const text = parameters.get("text") ?? "";
  const isMessage = text.length > LONGEST_NAME;
  return html`
    <${Heading} title=${isMessage ? `${text.slice(0, 60)}…` : text} />
    <${Columns}>${!isMessage && html`<${Named} text=${text} />`}<${Who} text=${text} /><//>
  `;
}
