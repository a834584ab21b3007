// The OpenAPI document, with an example of each route that can be edited and run.

import { query } from "./address.js";
import { ask, send } from "./api.js";
import { useAnswer } from "./data.js";
import { Badge, Heading, Loaded, Note } from "./parts.js";
import { html, useState } from "./vendor/preact.js";

const LONGEST_REPLY = 6000;
const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

// A value from the store for each parameter that an example needs.
async function load() {
  const { paths } = JSON.parse((await send("openapi.json")).text);
  const { people, subjects, tags, url } = await ask("examples");
  const [person = "ann@example.org", words = "gas", tag = "gas"] = [people[0], subjects[0], tags[0]];
  return { paths, values: { person, words, tag, topic: 0, text: person.slice(0, 3), prefix: tag[0], url: url ?? "https://example.org/" } };
}

function readable({ status, text }) {
  try {
    text = JSON.stringify(JSON.parse(text), null, 1);
  } catch {
    // shown as it came
  }
  return `${status || "The server does not answer."}\n${text.slice(0, LONGEST_REPLY)}${text.length > LONGEST_REPLY ? "\n…" : ""}`;
}

function Operation({ path, method, details, values }) {
  const { description, parameters = [], requestBody, security } = details;
  const needed = parameters.filter(({ name, required }) => required || (name === "words" && method === "GET"));
  const example = requestBody?.content["application/json"].example;
  const [search, setSearch] = useState(query(Object.fromEntries(needed.map(({ name }) => [name, values[name]]))));
  const [body, setBody] = useState(example === undefined ? undefined : JSON.stringify(example));
  const [reply, setReply] = useState();
  const isStream = "text/event-stream" in (details.responses[200].content ?? {});
  const curl = [
    isStream ? "curl -N" : "curl",
    security && '-H "Authorization: Bearer $(tiecast token)"',
    quoted(new URL(`.${path}${search}`, location.href).href),
    body !== undefined && `-d ${quoted(body)}`,
  ];
  async function run(event) {
    event.preventDefault();
    setReply(readable(await send(`.${path}${search}`, { method, body, firstChunk: isStream })));
  }
  return html`<details class="card operation">
    <summary><${Badge} kind="inferred">${method}<//> <code>${path}</code> <span class="note">${description.split("\n")[0]}</span></summary>
    <p>${description.split("\n").slice(1).join(" ")}</p>
    ${security && html`<${Note}>${details["x-token"] === "lookup" ? "Either token will do." : "Needs the full token."}<//>`}
    ${parameters.length > 0 && html`<dl>${parameters.map(({ name, required, description }) => html`
      <dt><code>${name}</code>${required && " (required)"}</dt><dd>${description}</dd>
    `)}</dl>`}
    <form onSubmit=${run}>
      ${parameters.length > 0 && html`<label>Parameters <input value=${search} onInput=${(event) => setSearch(event.target.value)} /></label>`}
      ${requestBody && html`<label>Body: ${requestBody.description}
        <textarea rows="3" value=${body} onInput=${(event) => setBody(event.target.value)} />
      </label>`}
      <pre>${curl.filter(Boolean).join(" ")}</pre>
      <button class="primary">Run</button>
    </form>
    ${reply && html`<pre class="reply" role="status" tabindex="0">${reply}</pre>`}
  </details>`;
}

export function Reference() {
  return html`
    <${Heading} title="HTTP API">
      <${Note}>Open a route to run it on this store. <a href="openapi.json">openapi.json</a> has every reply's schema.<//>
    <//>
    <${Loaded} answer=${useAnswer("reference", load, { every: 30_000 })}>
      ${({ paths, values }) => Object.entries(paths).flatMap(([path, methods]) =>
        Object.entries(methods).map(([method, details]) =>
          html`<${Operation} key=${method + path} path=${path} method=${method.toUpperCase()} details=${details} values=${values} />`,
        ),
      )}
    <//>
  `;
}
