// Tags and tag topics, and the users and URLs of one set of tags.

import { get } from "./api.js";
import {
  card, columns, heading, html, note, number, paged, pageLink, personLink, ranking, route,
} from "./parts.js";

const tagLink = (tags) => html("a", { href: route("tag", { tag: tags }) }, tags.join(" + "));

// `row` gives an entry's label and its count of posts.
function counted(title, path, parameters, row) {
  const rows = (all) => all.map(row).map(([label, value]) => ({ label, value, text: number(value) }));
  return card(title, paged(`tags/${path}`, { limit: 20, ...parameters }, (all) => ranking(rows(all), "None.")));
}

export async function tags() {
  const { posts, topics } = await get("tags/summary");
  return [
    heading("Tag topics", note(`${number(topics)} sets of tags that recur among ${number(posts)} bookmarks`)),
    columns(
      counted("By support", "topics", {}, (one) => [tagLink(one.tags), one.support]),
      counted("Trending this week", "trending", {}, (one) => [tagLink(one.tags), one.recent]),
      counted("Tags", "popular", {}, (one) => [tagLink([one.tag]), one.posts]),
    ),
  ];
}

export async function tagTopic(parameters) {
  const tag = parameters.getAll("tag");
  const topic = await get("tags/topic", { tag }).catch(() => null);
  const size = topic && `${number(topic.support)} bookmarks of ${number(topic.urls)} pages by ${number(topic.users)} people`;
  return [
    heading(tag.join(" + "), note(size ?? "These tags make no topic by themselves")),
    columns(
      counted("People", "users", { tag, limit: 10 }, (one) => [personLink(one.user), one.posts]),
      counted("Pages", "urls", { tag, limit: 10 }, (one) => [pageLink(one.url), one.posts]),
      counted(`Topics with ${tag[0]}`, "topics", { tag: tag[0] }, (one) => [tagLink(one.tags), one.support]),
    ),
  ];
}
