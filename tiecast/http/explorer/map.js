// The organisation's communities, how they connect, and the people of one.

import { href } from "./address.js";
import { useGet, usePages } from "./data.js";
import {
  Card, Columns, Heading, List, Loaded, Note, Paged, PersonLink, Row, SearchLink, TopicLink, counted, number,
} from "./parts.js";
import { html } from "./vendor/preact.js";

const MOST_DRAWN = 24;
const RING = 165;
const SLOWLY = { every: 10_000 };

const titleOf = ({ subjects }) => subjects[0]?.label ?? "No shared subject";
const linkTo = ({ person }) => href("community", { person });
const Subject = (one) => (one.topic == null ? html`<${SearchLink} text=${one.label} />` : html`<${TopicLink} ...${one} />`);

// Each community is followed round the ring by the one to which it is most tied, to keep links short.
function ringOrder(communities) {
  const [first, ...waiting] = communities;
  const ring = [first];
  while (waiting.length) {
    const ties = new Map(ring.at(-1).links.map((link) => [link.community, link.ties]));
    waiting.sort((a, b) => (ties.get(b.community) ?? 0) - (ties.get(a.community) ?? 0));
    ring.push(waiting.shift());
  }
  return ring;
}

function Picture({ communities }) {
  const ring = ringOrder(communities.slice(0, MOST_DRAWN));
  const widest = Math.min(34, (Math.PI * RING) / ring.length - 1);
  const places = new Map(ring.map((one, at) => {
    const angle = (2 * Math.PI * at) / ring.length - Math.PI / 2;
    return [one.community, [RING * Math.cos(angle), RING * Math.sin(angle)]];
  }));
  const links = ring.flatMap(({ community: from, links }) =>
    links.filter((link) => link.community > from && places.has(link.community)).map((link) => ({ from, ...link })),
  );
  const most = Math.max(...links.map((link) => link.ties));
  function line({ from, community, ties }) {
    const [[x1, y1], [x2, y2]] = [places.get(from), places.get(community)];
    return html`<path d="M${x1} ${y1}Q${(x1 + x2) / 4} ${(y1 + y2) / 4} ${x2} ${y2}"
      stroke-width=${0.5 + (8 * ties) / most} opacity=${0.15 + 0.6 * Math.sqrt(ties / most)} />`;
  }
  function circle(one) {
    const [x, y] = places.get(one.community);
    return html`<a key=${one.community} href=${linkTo(one)} aria-label="${one.community}: ${titleOf(one)}">
      <title>${titleOf(one)}</title>
      <circle cx=${x} cy=${y} r=${12 + (widest - 12) * Math.sqrt(one.size / communities[0].size)} />
      <text x=${x} y=${y}>${one.community}</text>
    </a>`;
  }
  return html`<svg class="map" viewBox="-205 -205 410 410">${links.map(line)}${ring.map(circle)}</svg>`;
}

const CommunityLink = (one) => html`<a href=${linkTo(one)}>${one.community}. ${titleOf(one)}</a>`;

export function OrganisationMap() {
  return html`
    <${Heading} title="Map"><${Note}>A community is a group that is in touch more within itself than with the rest.<//><//>
    <${Loaded} answer=${useGet("communities", {}, SLOWLY)}>
      ${(communities) => !communities.length
        ? html`<${Note}>
            No communities yet. They are found from the ties that mail, chat and <code>tie</code> events make, and
            a group of fewer than ten people is not shown.
          <//>`
        : html`<${Columns}>
            <${Card} title="How they connect" about="The larger a circle, the more people. The thicker a line, the more ties.">
              <${Picture} communities=${communities} />
              ${communities.length > MOST_DRAWN && html`<${Note}>The ${MOST_DRAWN} largest are drawn.<//>`}
            <//>
            <${Card} title="What each is about" about="The interests that set it apart. The figure counts its people.">
              <${List} items=${communities} keyOf=${(one) => one.person}>
                ${(one) => html`<${Row} share=${one.size / communities[0].size} value=${number(one.size)}
                  detail=${one.subjects.slice(1, 3).map(({ label }) => label).join("; ")}><${CommunityLink} ...${one} /><//>`}
              <//>
            <//>
          <//>`}
    <//>
  `;
}

export function Community({ parameters }) {
  const person = parameters.get("person");
  const answer = useGet("community", { person }, SLOWLY);
  const others = useGet("communities", {}, SLOWLY).data ?? [];
  const members = usePages("rows", "members", { person }, { step: 20 });
  const linked = ({ links }) => links.flatMap(({ community, ties }) =>
    others.filter((one) => one.community === community).map((one) => ({ ...one, ties })),
  );
  return html`
    <${Heading} title=${answer.data ? `Community: ${titleOf(answer.data)}` : "Community"}>
      ${answer.data && html`<${Note}>${counted(answer.data.size, "person", "people")}<//>`}
    <//>
    <${Loaded} answer=${answer}>
      ${(found) => html`<${Columns}>
        <${Card} title="What it is about" about="Interests that several of its people share, and that set it apart.">
          <${List} items=${found.subjects} keyOf=${(one) => one.label}>${(one) => html`<${Row}><${Subject} ...${one} /><//>`}<//>
          ${!found.subjects.length && html`<${Note}>Too few of its people share an interest.<//>`}
        <//>
        <${Card} title="People" about="The best connected first. Those who stay out of searches are not listed.">
          <${Paged} pages=${members} keyOf=${(one) => one.person}>${(one) => html`<${Row}><${PersonLink} ...${one} /><//>`}<//>
        <//>
        <${Card} title="Connected to" about="The figure counts the ties between the two.">
          <${List} items=${linked(found)} keyOf=${(one) => one.person}>
            ${(one) => html`<${Row} share=${one.ties / found.links[0].ties} value=${number(one.ties)}><${CommunityLink} ...${one} /><//>`}
          <//>
          ${!found.links.length && html`<${Note}>No other community.<//>`}
        <//>
      <//>`}
    <//>
  `;
}
