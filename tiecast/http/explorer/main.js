// The frame around every view: navigation, the search box, the token, and a lost connection.

import { address, amend, href, restoreScroll, useEvent, useVisit } from "./address.js";
import { UNREACHABLE, isSendable, rememberToken, send, token } from "./api.js";
import { Community, OrganisationMap } from "./map.js";
import { Operations } from "./operations.js";
import { Card, Heading, Note, submitted } from "./parts.js";
import { Person } from "./person.js";
import { Reference } from "./reference.js";
import { Home, Search, SearchBox } from "./search.js";
import { Tag, Tags } from "./tags.js";
import { Topic, Topics } from "./topics.js";
import { html, render, useLayoutEffect, useRef, useState } from "./vendor/preact.js";

const VIEWS = new Map(Object.entries({
  search: Search, person: Person, map: OrganisationMap, community: Community, topics: Topics,
  topic: Topic, tags: Tags, tag: Tag, operations: Operations, api: Reference,
}));
const NAVIGATION = { map: "Map", topics: "Topics", tags: "Tags", operations: "Operations", api: "API" };

function TokenForm({ onAccepted }) {
  const [fault, setFault] = useState(token() && "The token that this browser had is no longer right.");
  async function check(bearer) {
    if (!isSendable(bearer)) return setFault("That has a character that no token has, such as a curly quote.");
    const { status } = await send("v1/names?limit=1", { bearer });
    if (status === UNREACHABLE) return setFault("The server does not answer.");
    if (status === 401) return setFault("That is not this server's token.");
    rememberToken(bearer);
    onAccepted();
  }
  return html`
    <${Heading} title="Sign in" />
    <${Card} title="This server needs its token">
      <${Note}>Open the link that <code>tiecast serve</code> printed, or paste what <code>tiecast token</code> prints.<//>
      <form onSubmit=${submitted(check)}>
        <input name="text" type="password" aria-label="Token" required /><button class="primary">Open</button>
      </form>
      <p class="fault" role="alert">${fault}</p>
    <//>
  `;
}

// The link that `serve` prints holds the token, which must not stay in an address that is shared.
function takeToken() {
  const given = address().parameters.get("token");
  if (given == null) return false;
  rememberToken(given);
  amend({ token: null });
  return true;
}

function Explorer() {
  const visit = useVisit();
  const main = useRef();
  const [status, setStatus] = useState(200);
  useEvent("replied", ({ detail }) => setStatus(detail));
  useEvent("hashchange", () => takeToken() && setStatus(200));
  useLayoutEffect(() => {
    if (visit) main.current.focus({ preventScroll: true });
    restoreScroll();
  }, [visit]);
  const { view, parameters } = address();
  const View = VIEWS.get(view) ?? Home;
  return html`
    <header>
      <a class="brand" href=${href("")}><img src="icon.svg" alt="" width="24" height="24" />tiecast</a>
      <nav>
        ${Object.entries(NAVIGATION).map(([name, label]) =>
          html`<a href=${href(name)} aria-current=${name === view ? "page" : null}>${label}</a>`)}
      </nav>
      ${View !== Home && html`<${SearchBox} key=${visit} text=${view === "search" ? parameters.get("text") : ""} />`}
    </header>
    <main ref=${main} tabindex="-1">
      ${status === 401
        ? html`<${TokenForm} onAccepted=${() => setStatus(200)} />`
        : html`<${View} key=${visit} parameters=${parameters} />`}
      ${status === UNREACHABLE && html`<p class="offline" role="alert">
        The server does not answer, so this page may be out of date. It keeps trying.
      </p>`}
    </main>
  `;
}

takeToken();
render(html`<${Explorer} />`, document.body);
