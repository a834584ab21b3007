// The event rate, the lag, each stage's state, and profiles as they are republished.

import { ask } from "./api.js";
import { useAnswer, useAttention, useGet } from "./data.js";
import { Badge, Card, Columns, Heading, Loaded, Note, PersonLink, Row, number } from "./parts.js";
import { html, useRef } from "./vendor/preact.js";

const HISTORY = 60;
const EACH_SECOND = { every: 1000 };

function Figure({ title, about, values }) {
  const [largest, first] = [Math.max(...values) || 1, HISTORY - values.length];
  const line = values.map((one, at) => `L${first + at} ${39 - (36 * (one ?? 0)) / largest}`).join("");
  return html`<${Card} title=${title} about=${about}>
    <b class="figure">${values.at(-1) == null ? "–" : number(values.at(-1))}</b>
    <svg class="spark" viewBox="0 -1 ${HISTORY - 1} 41" preserveAspectRatio="none" aria-hidden="true">
      <path d="M${first} 42${line}L${HISTORY} 42" />
    </svg>
  <//>`;
}

function Feed() {
  const latest = useGet("changed", {}, EACH_SECOND);
  const [attended, handlers] = useAttention();
  const shown = useRef({});
  if (!attended || !shown.current.data) shown.current = latest;
  const row = ({ person, basis, label }) => html`<li key=${person}>
    <${Row} detail=${label} action=${html`<${Badge} kind=${basis}>${basis}<//>`}><${PersonLink} person=${person} brief /><//>
  </li>`;
  return html`<${Card} title="Profiles changing"
    about="The latest, each with its basis: own words, inferred from contacts, or blended. It pauses while you are in it.">
    <div ...${handlers}>
      <${Loaded} answer=${shown.current}>
        ${(people) => (people.length ? html`<ol class="rows">${people.map(row)}</ol>` : html`<${Note}>None lately.<//>`)}
      <//>
    </div>
  <//>`;
}

export function Operations() {
  const samples = useRef([]);
  async function sample() {
    const last = samples.current.at(-1);
    const now = {};
    try {
      const status = await ask("status");
      Object.assign(now, { time: performance.now() / 1000, applied: status.events.applied, lag: status.lag, people: status.people.all });
      if (last?.time) now.rate = Math.max(now.applied - last.applied, 0) / (now.time - last.time);
      return status;
    } finally {
      samples.current = [...samples.current, now].slice(-HISTORY);
    }
  }
  const answer = useAnswer("status", sample, EACH_SECOND);
  const figure = (title, about, field) =>
    html`<${Figure} title=${title} about=${about} values=${samples.current.map((one) => one[field])} />`;
  const stage = ([name, { running, settled }]) => html`<li key=${name}>
    <${Row} action=${html`<span class="note">${settled ? "settled" : running ? "catching up" : "behind, with no worker"}</span>`}>${name}<//>
  </li>`;
  return html`
    <${Heading} title="Operations" />
    <div class="figures">
      ${figure("Events a second", "Applied since the last look.", "rate")}
      ${figure("Lag", "Events waiting in Kafka, as workers report.", "lag")}
      ${figure("Events applied", "Each counts once.", "applied")}
      ${figure("People", "Everyone whom an event named.", "people")}
    </div>
    <${Columns}>
      <${Card} title="Stages" about="A stage is settled when it has taken in every change.">
        <${Loaded} answer=${answer}>
          ${({ stages, model, events }) => html`
            <ol class="rows">${Object.entries(stages).map(stage)}</ol>
            <${Note}>${number(model.topics)} topics. ${number(events.rejected)} invalid events, which <code>tiecast rejected</code> lists.<//>
          `}
        <//>
      <//>
      <${Feed} />
    <//>
  `;
}
