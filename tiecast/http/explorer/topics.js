// The model's topics, one topic, and the answer to a search.

import { get } from "./api.js";
import {
  card, chips, columns, heading, html, itemRow, matchRow, note, paged, personLink, ranking, route,
} from "./parts.js";

function whoCard(subject) {
  const row = (match) => ({ ...matchRow(match), text: match.score.toFixed(2) });
  const list = (near) =>
    paged("who", { ...subject, near, limit: 20 }, (all) => ranking(all.map(row), "Nobody."));
  const box = html("div", {}, list());
  const onchange = ({ target }) => box.replaceChildren(list(target.value || null));
  const near = html("input", { onchange, class: "near", placeholder: "Nearest to…", "aria-label": "Nearest to" });
  return card(["Who is interested", near], box);
}

export async function topics() {
  const tile = ({ topic, label, keywords }) =>
    html(
      "a",
      { class: "card tile", href: route("topic", { topic }) },
      html("b", {}, label),
      note(keywords.slice(0, 12).join(" · ")),
    );
  const draw = (all) =>
    all.length ? html("div", { class: "tiles" }, all.map(tile)) : note("No model has been trained yet.");
  return [heading("Topics"), paged("topics", { limit: 60 }, draw)];
}

export async function topic(parameters) {
  const topic = parameters.get("topic");
  const { label, keywords, weights } = await get("topic", { topic });
  const words = keywords.map((word, at) => ({ label: word, value: weights[at] }));
  const draw = (all) => ranking(all.map(itemRow), "No pages or public files.");
  return [
    heading(label, note(`Topic ${topic}`)),
    columns(
      card("Keywords", ranking(words)),
      whoCard({ topic }),
      card("Pages and files", paged("items", { topic, limit: 20 }, draw)),
    ),
  ];
}

export async function search(parameters) {
  const text = parameters.get("text");
  const draw = (all) => (all.length ? chips(all.map((one) => personLink(one))) : note("Nobody."));
  return [
    heading(text),
    columns(
      whoCard({ words: text }),
      card("Names that start so", paged("names", { prefix: text, limit: 40 }, draw)),
    ),
  ];
}
