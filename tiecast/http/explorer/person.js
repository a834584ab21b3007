// One person: their interests and the evidence for each, their ties, suggestions, and their own say.

import { amend } from "./address.js";
import { Evidence, Items, Matches } from "./answers.js";
import { ask, displayName, learnNames } from "./api.js";
import { useAnswer, useGet, usePages } from "./data.js";
import {
  Badge, Card, Columns, Fault, Heading, List, Loaded, Note, Path, Row, SearchLink, Stack, TagsLink,
  TopicLink, nameOf, percent, useChange,
} from "./parts.js";
import { Ties } from "./ties.js";
import { html, useState } from "./vendor/preact.js";

const BASES = {
  own: "These interests come from what they wrote.",
  inferred: "They have written nothing that counts, so these interests come from their contacts.",
  blended: "These interests come from what they wrote, and from their contacts.",
  popular: "Nothing is known of them yet, so these are everyone's interests.",
};
const SMALLEST_SHARE = 0.001;

function Summary({ profile: { basis, quality } }) {
  return html`<dl class="summary">
    <div><dt>Basis <${Badge} kind=${basis}>${basis}<//></dt><dd>${BASES[basis]}</dd></div>
    <div>
      <dt>Quality <b>${quality == null ? "not known yet" : quality.toFixed(2)}</b></dt>
      <dd>How near these topics are expected to be to what they write next, from 0 to 1.</dd>
    </div>
  </dl>`;
}

function Why({ why, prefer }) {
  const interest = why.topic ?? why.label;
  const shares = [
    { label: "Their own", share: why.own, kind: "own" },
    ...why.sources.map(({ person, path, share }) => ({ person, label: html`<${Path} path=${path.slice(0, -1)} />`, share })),
    { label: why.sources.length ? "Other contacts" : "Their contacts", share: why.others, kind: "faint" },
    { label: "What is popular", share: why.popular, kind: "faint" },
  ].filter((one) => one.share >= SMALLEST_SHARE);
  return html`
    <p class="subject">${why.topic == null ? html`<${SearchLink} text=${why.label} />` : html`<${TopicLink} ...${why} />`}</p>
    <${Evidence} evidence=${why.evidence} />
    <${List} items=${shares} keyOf=${(one) => one.person ?? one.label}>
      ${({ label, share, kind = "inferred" }) => html`<${Row} parts=${[[kind, share]]} value=${percent(share)}>${label}<//>`}
    <//>
    ${!shares.length && html`<${Note}>Neither they nor anyone within three ties has this interest.<//>`}
    <div class="actions">
      <button onClick=${() => prefer({ confirm: [interest] })}>Confirm this interest</button>
      <button onClick=${() => prefer({ hide: [interest] })}>Hide this interest</button>
    </div>
  `;
}

// Why stands right under the chosen interest, so that it is in sight on any screen.
function Interests({ profile, chosen, explanation }) {
  const { interests, keywords = [], terms, tag_topics: tagTopics, basis } = profile;
  const shown = interests.filter(({ score }) => score >= SMALLEST_SHARE);
  const largest = Math.max(...shown.map(({ score }) => score));
  function topicRow(interest) {
    const { topic, label, score } = interest;
    const own = Math.min(profile.own_parts?.[interests.indexOf(interest)] ?? (basis === "own" ? score : 0), score);
    const parts = [["own", own / largest], [basis === "popular" ? "faint" : "inferred", (score - own) / largest]];
    const isChosen = topic === chosen.topic;
    return html`
      <button class="interest" aria-expanded=${isChosen} onClick=${() => amend({ topic, words: null })}>
        <${Row} parts=${parts} value=${percent(score)}>${label}<//>
      </button>
      ${isChosen && explanation}
    `;
  }
  const words = (title, about, all) => all.length > 0 && html`<${Card} title=${title} about=${about}>
    <${List} items=${all} keyOf=${(word) => word} kind="chips">
      ${(word) => html`<button aria-expanded=${word === chosen.words} onClick=${() => amend({ words: word, topic: null })}>${word}</button>`}
    <//>
    ${chosen.among === all && explanation}
  <//>`;
  const [specific, stated] = [keywords.slice(0, 24).map((one) => one.keyword), terms.map((one) => one.term)];
  chosen = { ...chosen, among: [specific, stated].find((all) => all.includes(chosen.words)) };
  return html`
    <${Card} title="Topics" about=${html`
      Each one's share of their interest, from <${Badge} kind="own">their own words<//> or${" "}
      <${Badge} kind="inferred">their contacts'<//>. Choose one to see why.
    `}>
      <${List} items=${shown} keyOf=${(one) => one.topic}>${topicRow}<//>
      ${!shown.length && html`<${Note}>None yet. <a href="#/topics">Topics</a> says whether the store has any.<//>`}
    <//>
    ${words("Keywords", "The specific words of what they write, receive and save. Strongest first.", specific)}
    ${profile.declared
      ? words("Declared terms", "What they say that they are interested in.", stated)
      : words("Likely terms", "What people around them have declared.", stated)}
    ${tagTopics.length > 0 && html`<${Card} title="Tag topics" about="Tags that they, or their contacts, use together.">
      <${List} items=${tagTopics} keyOf=${(one) => one.tags.join("\n")} kind="chips">${TagsLink}<//>
    <//>`}
  `;
}

function OwnSay({ person, prefer }) {
  const [error, setError] = useState();
  async function download() {
    const data = await ask("personal-data", { person }).catch(setError);
    if (!data) return;
    const href = URL.createObjectURL(new Blob([JSON.stringify(data, null, 1)], { type: "application/json" }));
    Object.assign(document.createElement("a"), { href, download: "personal-data.json" }).click();
    URL.revokeObjectURL(href);
  }
  const choices = ({ hidden, confirmed, dismissed }) => [
    ...hidden.map((text) => ({ kind: "hidden", text, undo: { reset: [text] } })),
    ...confirmed.map((text) => ({ kind: "confirmed", text, undo: { reset: [text] } })),
    ...dismissed.map((text) => ({ kind: "dismissed", text, undo: { restore: [text] } })),
  ];
  return html`<${Card} title="Their own say" about="A hidden interest leaves the profile, and spreads to nobody. A confirmed one stays.">
    <${Loaded} answer=${useGet("preferences", { person })}>
      ${(preferences) => html`
        <${List} items=${choices(preferences)} keyOf=${(one) => `${one.kind} ${one.text}`}>
          ${({ kind, text, undo }) => html`
            <${Row} action=${html`<button aria-label="Undo ${kind} ${text}" onClick=${() => prefer(undo)}>Undo</button>`}>
              <${Badge}>${kind}<//> ${text}
            <//>
          `}
        <//>
        <div class="actions">
          <button onClick=${() => prefer({ findable: !preferences.findable })}>
            ${preferences.findable ? "Stay out of searches by subject" : "Appear in searches by subject again"}
          </button>
          <button onClick=${download}>Download all that is stored</button>
        </div>
      `}
    <//>
    ${error && html`<${Fault} error=${error} />`}
  <//>`;
}

// The interest that the address names, while the profile has it; otherwise the strongest.
function chosenOf({ interests, keywords = [], terms }, parameters) {
  const words = [...keywords.map((one) => one.keyword), ...terms.map((one) => one.term)];
  if (words.includes(parameters.get("words"))) return { words: parameters.get("words") };
  const interest = interests.find(({ topic }) => `${topic}` === parameters.get("topic")) ?? interests[0];
  return interest ? { topic: interest.topic } : { words: words[0] };
}

function Profile({ person, profile, parameters }) {
  const chosen = chosenOf(profile, parameters);
  const why = useGet("why", { person, limit: 5, ...chosen });
  const network = useGet("network", { person, limit: 10 });
  const similar = usePages("similar", "similar", { person }, { step: 5 });
  const recommended = usePages("recommended", "recommend", { person }, { step: 5 });
  const [change, progress] = useChange();
  const prefer = (choices) => change("preferences", { person }, choices);
  const dismiss = ({ address, title }) =>
    html`<button aria-label="Dismiss ${title || address}" onClick=${() => prefer({ dismiss: [address] })}>Dismiss</button>`;
  const explanation = html`<div class="why">
    <h3>Why: where this interest comes from, and through whom</h3>
    <${Loaded} answer=${why}>${(data) => html`<${Why} why=${data} prefer=${prefer} />`}<//>
  </div>`;
  const paths = why.data?.sources.filter((one) => one.share >= SMALLEST_SHARE).map((one) => one.path) ?? [];
  return html`
    <${Summary} profile=${profile} />
    <div class="progress">${progress}</div>
    <${Columns}>
      <${Stack}>
        <${Interests} profile=${profile} chosen=${chosen} explanation=${explanation} />
        <${OwnSay} person=${person} prefer=${prefer} />
      <//>
      <${Stack}>
        <${Card} title="Strongest ties" about="The figure counts messages and meetings. The bar grows only past ten.">
          <${Loaded} answer=${network}>${(data) => html`<${Ties} network=${data} paths=${paths} />`}<//>
        <//>
        <${Card} title="Recommended" about="Pages, files and threads that they have not seen.">
          <${Items} pages=${recommended} action=${dismiss} explained />
        <//>
        <${Card} title="Similar people" about="The longer the bar, the more alike their keywords and topics.">
          <${Matches} pages=${similar} empty="Nobody has like interests yet." />
        <//>
      <//>
    <//>
  `;
}

export function Person({ parameters }) {
  const person = parameters.get("person") ?? "";
  const answer = useAnswer(person, async () => (await Promise.all([ask("lookup", { person }), learnNames([person])]))[0]);
  const isKnown = answer.error?.status !== 404;
  return html`
    <${Heading} title=${isKnown ? nameOf(person) : "Not found"}>${isKnown && displayName(person) && html`<${Note}>${person}<//>`}<//>
    <${Loaded} answer=${answer}>${(profile) => html`<${Profile} person=${person} profile=${profile} parameters=${parameters} />`}<//>
    ${!isKnown && html`<${Note}>Someone has a profile once an event names them. Search for <${SearchLink} text=${person} />.<//>`}
  `;
}
