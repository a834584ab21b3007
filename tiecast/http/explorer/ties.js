// A person's strongest ties. Each contact has a row, so that no label meets another, and arcs join
// the contacts who are tied to each other.

import { Bar, Note, PersonLink, number } from "./parts.js";
import { useAttention, useSteadyRows } from "./data.js";
import { html } from "./vendor/preact.js";

const WIDTH = 100;

// `paths` are those that Why names. A contact on one is shown, however weak the tie.
export function Ties({ network: { ties, links }, paths }) {
  const named = new Set(paths.flatMap((path) => path.slice(0, -1)));
  const strongest = new Set(ties.map((tie) => tie.person));
  const weaker = [...new Set(paths.map((path) => path.at(-2)))].filter((one) => !strongest.has(one));
  const [attended, handlers] = useAttention();
  const rows = useSteadyRows([...ties, ...weaker.map((person) => ({ person }))], (tie) => tie.person, attended);
  if (!rows.length) return html`<${Note}>No ties yet. Mail, chat and <code>tie</code> events make them.<//>`;
  const middle = new Map(rows.map(([person], at) => [person, at + 0.5]));
  const heaviest = Math.log1p(Math.max(...links.map((link) => link.count)));
  function arc({ person, other, count }) {
    const [a, b] = [middle.get(person), middle.get(other)];
    const bend = WIDTH - 1.3 * WIDTH * Math.sqrt(Math.abs(a - b) / rows.length);
    const opacity = 0.15 + 0.7 * (Math.log1p(count) / heaviest) ** 2;
    return html`<path d="M${WIDTH} ${a}C${bend} ${a} ${bend} ${b} ${WIDTH} ${b}" opacity=${opacity} />`;
  }
  const contact = ([person, tie]) => html`
    <li key=${person} class=${named.has(person) ? "named" : ""}>
      <span class="dot" />
      <span class="label">
        ${tie ? html`<${PersonLink} person=${person} brief />` : "No longer listed"}
        ${named.has(person) && html`<span class="unseen"> (named in Why)</span>`}
      </span>
      ${tie?.count != null && html`
        <${Bar} parts=${[[named.has(person) ? "inferred" : "faint", tie.strength]]} />
        <span class="value">${number(Math.ceil(tie.count))}</span>
      `}
    </li>
  `;
  return html`
    <div class="ties" ...${handlers}>
      <div><svg viewBox="0 0 ${WIDTH} ${rows.length}" preserveAspectRatio="none" aria-hidden="true">${links.map(arc)}</svg></div>
      <ol>${rows.map(contact)}</ol>
    </div>
    <p class="note legend">
      <span class="named"><span class="dot" /> named in Why</span>
      <span><span class="dot" /> other contact</span>
      <span>An arc joins two who are in touch.</span>
    </p>
  `;
}
