"""The stage that keeps tag counts, tag topics and their clusters in step with the posts."""

from collections.abc import Iterable
from itertools import chain, islice
from typing import TYPE_CHECKING

from tiecast.models.tags.ranking import SATURATION, topic_key
from tiecast.models.tags.spelling import tag_speller
from tiecast.state.changelog import Changes
from tiecast.state.people import slices
from tiecast.state.posts import Post, read_posts, scan_posts
from tiecast.state.redis.store import Store
from tiecast.state.tags.topics import TagSummary, is_published
from tiecast.state.tags.writes import TagWrites, Writes
from tiecast.streams.follower import Follower

if TYPE_CHECKING:
    from tiecast.models.tags.index import TagIndex
    from tiecast.streams.tags.writer import TagWriter

_POSTS_AT_ONCE = 20_000
_ARGUMENTS_PER_COMMIT = 3_000
_BYTES_PER_ARGUMENT = 300  # a long value takes Redis as long as several short ones
_SATURATED_TAGS_SHOWN = 20
_MOST_POSTS_KEPT_IN_REPLAY = 250_000


class TagTopics(Follower):
    """Posts that change while one update is being published wait, and make the next one."""

    name = "tags"
    reads_own_interests = False

    def __init__(self, store: Store, *, live: bool = False) -> None:
        super().__init__(store, live=live)
        self._index: TagIndex | None = None
        self._writer: TagWriter
        self._freed = False
        self._waiting: dict[tuple[str, str], None] = {}
        self._writes: Writes | None = None

    def rebuild(self) -> None:
        self._index, self._waiting, self._freed = None, {}, False
        self._spell = tag_speller(self.store.settings.stem_tags)
        stored = (
            (user, post.url, post) for user, posts in scan_posts(self.store) for post in posts
        )
        while some := list(islice(stored, _POSTS_AT_ONCE)):
            self._put(some)
        self._writes = self._replace_all()

    def absorb(self, changes: Changes) -> None:
        self._waiting.update(dict.fromkeys(changes.posts))

    def work(self) -> bool:
        if self._freed and self._waiting:
            self.rebuild()
        if self._writes is None and self._waiting:
            self.pass_milestone()
            self._writes = self._next_update()
        if self._writes is None:
            return False
        transaction, room = self.transaction(), _ARGUMENTS_PER_COMMIT
        for write in self._writes:
            if isinstance(write, Changes):
                transaction.announce(write)
                continue
            transaction.writes.append(write)
            last = write[-1]
            room -= len(write) + (
                len(last) // _BYTES_PER_ARGUMENT if isinstance(last, bytes) else 0
            )
            if room <= 0:
                break
        else:
            self._writes = None
        transaction.commit()
        if self._writes is None:
            self._free_if_large()
        return self._writes is not None or bool(self._waiting)

    def _free_if_large(self) -> None:
        """A replay runs the stages in turn, and the later ones need the memory."""
        if not self.live and self._index and self._index.posts.size > _MOST_POSTS_KEPT_IN_REPLAY:
            self._index, self._freed = None, True
            del self._writer

    def _next_update(self) -> Writes:
        places, self._waiting = list(self._waiting), {}
        for some in slices(places, _POSTS_AT_ONCE):
            posts = read_posts(self.store, some)
            self._put((*place, post) for place, post in zip(some, posts, strict=True))
        assert self._index is not None
        update = self._index.advance()
        self._report(self._writer.summary())
        return self._writer.writes(update, replace=False)

    def _replace_all(self) -> Writes:
        published, write = is_published(self.store), TagWrites(self.store)
        index = self._index
        if index is None:
            self._report(TagSummary())
            return write.remove_all() if published else iter(())
        update = index.advance()
        self._report(self._writer.summary())
        writes = self._writer.writes(update, replace=published)
        if not published:
            return writes
        tags = {index.sets.tags.names[tag] for tag in update.tags.tolist()}
        topics = {topic_key(tags).decode() for tags in index.topics.tags}
        names = index.posts.users.numbering.index, index.posts.urls.numbering.index
        return chain(write.remove_others(tags, topics, *names), writes)

    def _put(self, posts: Iterable[tuple[str, str, Post | None]]) -> None:
        if self._index is None:
            # A stream without bookmarks never pays for numba.
            from tiecast.models.tags.index import TagIndex
            from tiecast.streams.tags.writer import TagWriter

            self._index = TagIndex(self.store.settings.min_support, self.store.settings.tag_window)
            self._writer = TagWriter(self._index, self.store)
        self._index.posts.put(
            [
                (user, url, self._spell(post.tags), post.time) if post else (user, url, None, 0)
                for user, url, post in posts
            ]
        )

    def _report(self, summary: TagSummary) -> None:
        self.report(
            {
                "posts": summary.posts,
                "topics": summary.topics,
                "saturation_bound": SATURATION,
                "saturated_tags": len(summary.saturated),
                "saturated": summary.saturated[:_SATURATED_TAGS_SHOWN],
            }
        )
