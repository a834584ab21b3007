// One person: own against inferred interests, where one came from, and their ties.

import { get, pause, watch } from "./api.js";
import { egoNetwork } from "./graph.js";
import {
  badge, bar, card, chips, columns, heading, html, itemRow, matchRow, note, paged, pathLabel,
  percent, ranking, route, segment, topicLink,
} from "./parts.js";

const BASES = {
  own: "From what they wrote",
  inferred: "From their neighbours alone",
  blended: "From what they wrote, and from their neighbours",
  popular: "Nothing is known yet, so these are everyone's interests",
};

function interestTable(profile, chosen, choose) {
  const largest = Math.max(...profile.interests.map(({ score }) => score));
  // Each bar is split into the part that the person wrote and the part from their neighbours.
  const row = ({ topic, label, score }, at) => {
    const own = Math.min(profile.own_parts?.[at] ?? (profile.basis === "own" ? score : 0), score);
    const parts = [["own", own], [profile.basis === "popular" ? "faint" : "inferred", score - own]];
    return html(
      "button",
      { class: "interest", "aria-pressed": topic === chosen.topic, onclick: () => choose({ topic }) },
      html("span", { class: "label" }, label),
      html("span", { class: "track" }, parts.map(([kind, part]) => segment(part / largest, kind))),
      html("span", { class: "value" }, percent(score)),
    );
  };
  const term = ({ term, score }) =>
    html("button", { "aria-pressed": term === chosen.term, title: percent(score), onclick: () => choose({ term }) }, term);
  const tagTopic = ({ tags }) => html("a", { href: route("tag", { tag: tags }) }, tags.join(" + "));
  return [
    profile.interests.map(row),
    profile.terms.length > 0 && [html("h3", {}, profile.declared ? "Declared terms" : "Likely terms"), chips(profile.terms.map(term))],
    profile.tag_topics?.length > 0 && [html("h3", {}, "Tag topics"), chips(profile.tag_topics.map(tagTopic))],
  ];
}

function sides(profile) {
  const side = (title, kind) =>
    card(title, ranking(profile[kind].map((one) => ({ label: topicLink(one), value: one.score, kind }))));
  if (!profile.own?.length) return [];
  return [side("What they wrote about", "own"), side("What their neighbours alone suggest", "inferred")];
}

function explanation(why) {
  const source = ({ person, share, path }) => ({
    label: pathLabel(person, " → ", path.slice(1, -1)),
    value: share,
    kind: "inferred",
  });
  const rest = [
    { label: "Their own", value: why.own, kind: "own" },
    ...why.sources.map(source),
    { label: why.sources.length ? "Other neighbours" : "Neighbours", value: why.others, kind: "faint" },
    { label: "Popularity", value: why.popular, kind: "faint" },
  ];
  return [
    html("p", { class: "subject" }, why.topic == null ? why.label : topicLink(why)),
    ranking(rest.filter((row) => row.value >= 0.0005), "Nobody within three ties has this interest."),
    !why.named && note("This server may not read ties, so it cannot name the neighbours."),
  ];
}

function sharesByContact(why) {
  const shares = new Map();
  for (const { path, share } of why?.sources ?? []) {
    shares.set(path.at(-2), (shares.get(path.at(-2)) ?? 0) + share);
  }
  return shares;
}

export async function person(parameters, signal) {
  const person = parameters.get("person");
  const top = html("div");
  const interests = html("div");
  const compared = columns();
  const reasons = html("div", {}, note("Loading…"));
  const drawing = html("div");
  let chosen;
  let network;
  let turn = 0;

  async function explain(profile) {
    const mine = ++turn;
    const choose = (choice) => {
      chosen = choice;
      explain(profile);
    };
    interests.replaceChildren(html("div", {}, interestTable(profile, chosen, choose)));
    const draw = (why) =>
      drawing.replaceChildren(network.ties ? egoNetwork(network, sharesByContact(why)) : note(network.message));
    if (!drawing.firstChild) draw();
    const why = await get("why", { person, limit: 6, topic: chosen.topic, words: chosen.term }).catch((error) => error);
    if (mine !== turn) return;
    reasons.replaceChildren(html("div", {}, why.sources ? explanation(why) : note(why.message)));
    draw(why);
  }

  async function refresh() {
    const profile = await get("lookup", { person });
    network = await get("network", { person, limit: 20 }).catch((error) => error);
    chosen ??= profile.interests.length ? { topic: profile.interests[0].topic } : { term: profile.terms[0]?.term };
    const quality = profile.quality == null ? "not predicted yet" : profile.quality.toFixed(2);
    top.replaceChildren(
      heading(
        person,
        badge(profile.basis),
        note(BASES[profile.basis]),
        html("span", { class: "quality" }, "Predicted quality", bar(profile.quality ?? 0, "inferred"), html("b", {}, quality)),
      ),
    );
    compared.replaceChildren(...sides(profile));
    explain(profile);
  }

  await refresh();
  const withdrawn = (error) => error.status === 404 && dispatchEvent(new Event("hashchange"));
  watch({ person }, signal, () => refresh().then(() => pause(1000), withdrawn));
  const legend = html("span", { class: "legend" }, badge("own"), badge("inferred"));
  return [
    top,
    columns(card(["Interests", legend], interests), card("Strongest ties", drawing)),
    columns(
      card("Why", reasons),
      card("Similar people", paged("similar", { person, limit: 8 }, (all) => ranking(all.map(matchRow), "Nobody yet."))),
      card("Recommended", paged("recommend", { person, limit: 8 }, (all) => ranking(all.map(itemRow), "No unseen pages or public files."))),
    ),
    compared,
  ];
}
