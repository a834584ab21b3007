"""Questions about tags and tag topics: `Client().tags`."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import msgspec

from tiecast.errors import InputError
from tiecast.models.names import normalise_label, normalise_labels
from tiecast.models.tags.ranking import topic_key
from tiecast.models.tags.spelling import tag_speller
from tiecast.queries.errors import needing
from tiecast.queries.ranked import unbounded_page
from tiecast.state.redis.store import Store
from tiecast.state.tags.clusters import PostReader
from tiecast.state.tags.topics import (
    TagKeys,
    Tags,
    TagSummary,
    TagTopic,
    read_owner,
    read_ranks,
    read_summary,
    read_tag_counts,
    read_tags_starting,
    read_topics,
)
from tiecast.streams.events import MAX_TAGS

Entry = TypeVar("Entry")


class TagCount(msgspec.Struct):
    tag: str
    posts: int


class RelatedTag(msgspec.Struct):
    """`share` is the part of the asked tag's posts that also have this one."""

    tag: str
    posts: int
    share: float


class UserPosts(msgspec.Struct):
    user: str
    posts: int


class UrlPosts(msgspec.Struct):
    url: str
    posts: int


class TopicPosts(msgspec.Struct):
    tags: Tags
    posts: int


class SavedUrl(msgspec.Struct):
    url: str
    time: float


class TagClient:
    """Each list is ranked, and paged by `offset` and `limit`; `limit=None` gives all of it.

    A page within the published head costs a plain Redis command or two. One beyond it is computed
    from the posts, which needs read access to the store's internal keys.
    """

    def __init__(self, store: Store, stored_name: Callable[[str], str]) -> None:
        self._store = store
        self._keys = TagKeys(store.keys)
        self._stored_name = stored_name

    def summary(self) -> TagSummary:
        return read_summary(self._store)

    def popular(self, offset: int = 0, limit: int | None = 10) -> list[TagCount]:
        """Tags, by their number of posts."""
        return [TagCount(*one) for one in self._ranks(self._keys.counts, offset, limit)]

    def search(self, prefix: str, offset: int = 0, limit: int | None = 10) -> list[TagCount]:
        """The tags that start with a prefix, by their number of posts."""
        if not (prefix := normalise_label(prefix)):
            return self.popular(offset, limit)
        tags = read_tags_starting(self._store, prefix)
        if not tags and self._store.settings.stem_tags:
            tags = read_tags_starting(self._store, self._spelled(prefix)[0])
        found = map(TagCount, tags, read_tag_counts(self._store, tags))
        return sorted(found, key=lambda one: -one.posts)[unbounded_page(limit, offset)]

    def related(self, tag: str, offset: int = 0, limit: int | None = 10) -> list[RelatedTag]:
        """Tags, by the number of posts that they share with this one."""
        [tag] = self._spelled([tag])
        ranks = self._ranks(self._keys.related + tag, offset, limit)
        [total] = read_tag_counts(self._store, [tag])
        return [RelatedTag(other, posts, posts / max(total, posts)) for other, posts in ranks]

    def topic(self, tags: str | Iterable[str]) -> TagTopic | None:
        """The topic with exactly these tags, if they make one."""
        return next(iter(read_topics(self._store, [topic_key(self._spelled(tags))])), None)

    def topics(
        self, tag: str | None = None, offset: int = 0, limit: int | None = 10
    ) -> list[TagTopic]:
        """All topics, or those that have a tag, by support."""
        keys = self._keys
        listing = keys.topics if tag is None else keys.topics_of_tag + self._spelled([tag])[0]
        return self._listed_topics(listing, offset, limit)

    def trending(self, offset: int = 0, limit: int | None = 10) -> list[TagTopic]:
        """Topics with more posts in the last week than usual, the most surprising first."""
        return self._listed_topics(self._keys.trending, offset, limit)

    def users(
        self, tags: str | Iterable[str], offset: int = 0, limit: int | None = 10
    ) -> list[UserPosts]:
        """Users, by their posts that have all the tags. These need not make a topic."""
        spelled = self._spelled(tags)
        topic = self.topic(spelled)
        head = (topic.top_users, topic.users) if topic else None
        page = self._page(head, lambda posts: posts.users_of(spelled), offset, limit)
        return [UserPosts(*one) for one in page]

    def urls(
        self, tags: str | Iterable[str], offset: int = 0, limit: int | None = 10
    ) -> list[UrlPosts]:
        """URLs, by their posts that have all the tags. These need not make a topic."""
        spelled = self._spelled(tags)
        topic = self.topic(spelled)
        head = (topic.top_urls, topic.urls) if topic else None
        page = self._page(head, lambda posts: posts.urls_of(spelled), offset, limit)
        return [UrlPosts(*one) for one in page]

    def topics_of_user(
        self, person: str, offset: int = 0, limit: int | None = 10
    ) -> list[TopicPosts]:
        """Topics, by the person's posts in them."""
        user = self._stored_name(person)
        owner = read_owner(self._store, self._keys.user, user)
        head = owner.top_topics, owner.topics
        page = self._page(head, lambda posts: posts.topics_of_user(user), offset, limit)
        return [TopicPosts(*one) for one in page]

    def urls_of_user(self, person: str, offset: int = 0, limit: int | None = 10) -> list[SavedUrl]:
        """The person's bookmarks, newest first."""
        user = self._stored_name(person)
        owner = read_owner(self._store, self._keys.user, user)
        head = owner.top_urls, owner.urls
        page = self._page(head, lambda posts: posts.urls_of_user(user), offset, limit)
        return [SavedUrl(*one) for one in page]

    def topics_of_url(self, url: str, offset: int = 0, limit: int | None = 10) -> list[TopicPosts]:
        """Topics, by the URL's posts in them."""
        owner = read_owner(self._store, self._keys.url, url)
        head = owner.top_topics, owner.topics
        page = self._page(head, lambda posts: posts.topics_of_url(url), offset, limit)
        return [TopicPosts(*one) for one in page]

    def _spelled(self, tags: str | Iterable[str]) -> Tags:
        labels = normalise_labels([tags] if isinstance(tags, str) else tags)
        if not 1 <= len(labels) <= MAX_TAGS:
            raise InputError(f"name from 1 to {MAX_TAGS} tags")
        if not self._store.settings.stem_tags:
            return labels
        # Stemming a stem can shorten it again, so a tag that an answer showed is taken as it is.
        spell, counts = tag_speller(True), read_tag_counts(self._store, labels)
        stems = (
            (tag,) if count else spell([tag]) or (tag,)
            for tag, count in zip(labels, counts, strict=True)
        )
        return tuple(sorted({stem for [stem] in stems}))

    def _ranks(self, key: str, offset: int, limit: int | None) -> list[tuple[str, int]]:
        end = unbounded_page(limit, offset).stop
        return read_ranks(self._store, key, offset, end) if offset < end else []

    def _listed_topics(self, listing: str, offset: int, limit: int | None) -> list[TagTopic]:
        return read_topics(self._store, [name for name, _ in self._ranks(listing, offset, limit)])

    def _page(
        self,
        head: tuple[Sequence[Entry], int] | None,
        compute: Callable[[PostReader], list[Entry]],
        offset: int,
        limit: int | None,
    ) -> Sequence[Entry]:
        """`head` is the published start of an answer and the answer's length, where known."""
        end = unbounded_page(limit, offset).stop
        if head and (min(end, head[1]) <= len(head[0]) or offset >= head[1]):
            return head[0][offset:end]
        with needing("the posts behind this page"):
            return compute(PostReader(self._store))[offset:end]
