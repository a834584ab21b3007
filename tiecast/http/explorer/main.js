// Chooses the view from the address, and runs the search box.

import { get, rememberToken } from "./api.js";
import { live } from "./live.js";
import { card, html, note, route } from "./parts.js";
import { person } from "./person.js";
import { reference } from "./reference.js";
import { tags, tagTopic } from "./tags.js";
import { search, topic, topics } from "./topics.js";

const views = new Map(
  Object.entries({ "": live, person, topics, topic, search, tags, tag: tagTopic, api: reference }),
);
const main = document.querySelector("main");
let leaving = new AbortController();

function tokenForm() {
  const input = html("input", { type: "password", "aria-label": "Token", required: "" });
  const onsubmit = (event) => {
    event.preventDefault();
    rememberToken(input.value.trim());
    show();
  };
  return card("This server needs its token", html("form", { onsubmit }, input, html("button", {}, "Open")));
}

async function show() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const [name, parameters] = location.hash.slice("#/".length).split("?");
  let content;
  try {
    await get("names", { limit: 1 });
    content = await (views.get(name) ?? live)(new URLSearchParams(parameters), signal);
  } catch (error) {
    const title = error.status === 404 ? "Not found" : "No answer";
    content = error.status === 401 ? tokenForm() : card(title, note(error.message));
  }
  if (signal.aborted) return;
  main.replaceChildren(...[content].flat().filter(Boolean));
  scrollTo(0, 0);
  for (const link of document.querySelectorAll("nav a")) {
    link.classList.toggle("current", link.dataset.view === name);
  }
}

const form = document.querySelector("#search");
const box = form.elements.text;

box.addEventListener("input", async () => {
  const prefix = box.value;
  const page = await get("names", { prefix, limit: 8 }).catch(() => ({ items: [] }));
  if (box.value !== prefix) return;
  box.list.replaceChildren(...page.items.map((value) => html("option", { value })));
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const text = box.value;
  const [known] = await get("people", { person: text }).catch(() => []);
  location.hash = known ? route("person", { person: text }) : route("search", { text });
  form.reset();
});

addEventListener("hashchange", show);
show();
