// Tags and tag topics, and the people and pages of one set of tags.

import { useGet, usePages } from "./data.js";
import {
  Card, Columns, Fault, Heading, Loaded, Note, PageLink, Paged, PersonLink, Row, Stack, TagsLink, counted, number,
} from "./parts.js";
import { html } from "./vendor/preact.js";

const NO_BOOKMARKS = html`None. Tags come from public bookmarks: <code>tiecast import --public bookmarks.html</code>.`;
const NO_TOPICS = html`None. Tags make a topic once enough bookmarks share them: <code>tiecast configure --min-support N</code>.`;

// `field` holds each entry's count of bookmarks.
function Counts({ path, parameters = {}, field = "posts", empty, children, ...card }) {
  const pages = usePages(path, `tags/${path}`, parameters);
  const keyOf = (one) => one.tag ?? one.user ?? one.url ?? one.tags.join("\n");
  return html`<${Card} ...${card}>
    <${Paged} pages=${pages} keyOf=${keyOf} sizeOf=${(one) => one[field]} empty=${empty}>
      ${(one, share) => html`<${Row} share=${share} value=${number(one[field])}>${children(one)}<//>`}
    <//>
  <//>`;
}

const oneTag = ({ tag }) => html`<${TagsLink} tags=${[tag]} />`;

export function Tags() {
  return html`
    <${Heading} title="Tags">
      <${Loaded} answer=${useGet("tags/summary")}>
        ${({ posts, topics }) => html`<${Note}>${counted(topics, "tag topic")} among ${counted(posts, "bookmark")}<//>`}
      <//>
    <//>
    <${Columns}>
      <${Counts} title="Tag topics" path="topics" field="support" empty=${NO_TOPICS}
        about="Sets of tags that recur together. The figure is their support: the bookmarks that have them all.">${TagsLink}<//>
      <${Counts} title="Trending" path="trending" field="recent" empty="No tag topic is busier than usual."
        about="More bookmarks in the latest week than usual. The figure counts that week's.">${TagsLink}<//>
      <${Counts} title="Most used tags" path="popular" empty=${NO_BOOKMARKS} about="The figure counts bookmarks.">${oneTag}<//>
    <//>
  `;
}

export function Tag({ parameters }) {
  const tag = parameters.getAll("tag");
  const { data, error } = useGet("tags/topic", { tag });
  const none = "No public bookmark has these tags.";
  return html`
    <${Heading} title=${`${tag.length > 1 ? "Tags" : "Tag"}: ${tag.join(" + ")}`}>
      ${data && html`<${Note}>
        A tag topic: ${counted(data.support, "bookmark")} of ${counted(data.urls, "page")} by ${counted(data.users, "person", "people")}
      <//>`}
      ${error?.status === 404 && html`<${Note}>No tag topic: too few bookmarks have these tags, or all share a further one.<//>`}
      ${error && error.status !== 404 && html`<${Fault} error=${error} />`}
    <//>
    ${tag.length > 1 && html`<ul class="chips" aria-label="Its tags">${tag.map((one) => html`<li>${oneTag({ tag: one })}</li>`)}</ul>`}
    <${Columns}>
      <${Counts} title="People" path="users" parameters=${{ tag }} empty=${none} about="By their bookmarks with these tags.">
        ${({ user }) => html`<${PersonLink} person=${user} />`}
      <//>
      <${Counts} title="Pages" path="urls" parameters=${{ tag }} empty=${none} about="By their bookmarks with these tags.">
        ${({ url }) => html`<${PageLink} address=${url} />`}
      <//>
      ${tag.length === 1 && html`<${Stack}>
        <${Counts} title="Related tags" path="related" parameters=${{ tag }} empty="None."
          about="By the bookmarks that they share with this one.">${oneTag}<//>
        <${Counts} title="Tag topics" path="topics" parameters=${{ tag }} field="support" empty=${NO_TOPICS}
          about="Sets of tags that include this one, by the bookmarks that have them all.">${TagsLink}<//>
      <//>`}
    <//>
  `;
}
