"""The stage that keeps tag counts, tag topics and their clusters in step with the posts."""

from collections.abc import Iterable, Mapping
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from tiecast.models.tags.ranking import SATURATION, topic_key
from tiecast.models.tags.spelling import tag_speller
from tiecast.state.changelog import Changes, read_changes, read_log_end
from tiecast.state.people import slices
from tiecast.state.posts import Post, read_posts, read_posts_of, scan_posts
from tiecast.state.preferences import Preferences, read_preferences, scan_preferences
from tiecast.state.redis.store import Store
from tiecast.state.tags.hints import has_tagged, hint_removal
from tiecast.state.tags.topics import TagSummary, is_published, read_summary
from tiecast.state.tags.writes import TagWrites, Writes
from tiecast.streams.follower import Follower

if TYPE_CHECKING:
    from tiecast.models.tags.index import TagIndex, Update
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
    settings_used = ("min_support", "tag_window", "stem_tags")

    def __init__(self, store: Store, **options: Any) -> None:
        super().__init__(store, **options)
        self._index: TagIndex | None = None
        self._writer: TagWriter
        self._is_loaded = False
        self._waiting: list[Changes] = []
        self._writes: Writes | None = None

    def rebuild(self) -> None:
        self._index, self._is_loaded, self._waiting, self._writes = None, False, [], None
        self._publishing = self.milestone()
        if self.missed is None or self._concerns_tags(self.missed):
            self._writes = self._replace_all()
        elif self.live:
            # All is published, so nothing is written. The first new post should not wait for this.
            self._load_published()
        else:
            self._report(read_summary(self.store))

    def absorb(self, changes: Changes) -> None:
        if self._concerns_tags(changes):
            kept = Changes(
                posts=changes.posts, preferences=changes.preferences, forgotten=changes.forgotten
            )
            self._waiting.append(kept)

    def work(self) -> bool:
        if self._writes is None and self._waiting:
            self._publishing = self.milestone()
            self._writes = self._next_update() if self._is_loaded else self._replace_all()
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
            self.reach(self._publishing)
            self._free_if_large()
        return self._writes is not None or bool(self._waiting)

    def _free_if_large(self) -> None:
        """A replay runs the stages in turn, and the later ones need the memory."""
        if not self.live and self._index and self._index.posts.size > _MOST_POSTS_KEPT_IN_REPLAY:
            self._index, self._is_loaded = None, False
            del self._writer

    def _concerns_tags(self, changes: Changes) -> bool:
        people = changes.preferences + changes.forgotten
        # While posts are on their way to Redis, it cannot tell who has any.
        is_busy = self._writes is not None or bool(self._waiting)
        return bool(changes.posts or (people and (is_busy or has_tagged(self.store, people))))

    def _next_update(self) -> Writes:
        changes, self._waiting = Changes.merged(self._waiting), []
        for some in slices(changes.posts, _POSTS_AT_ONCE):
            posts = read_posts(self.store, some)
            self._put((*place, post) for place, post in zip(some, posts, strict=True))
        if self._index is None:
            return iter(())
        # A user may have chosen not to be found before their first post.
        people = list({*changes.preferences, *(user for user, _ in changes.posts)})
        update = self._advance_index(
            dict(zip(people, read_preferences(self.store, people), strict=True))
        )
        # Someone who was let back may have posted again since.
        gone = [user for user in changes.forgotten if not read_posts_of(self.store, [user])[0]]
        return chain(self._writer.writes(update, replace=False), hint_removal(self.store, gone))

    def _replace_all(self) -> Writes:
        published, write = is_published(self.store), TagWrites(self.store)
        update, index = self._load_posts(), self._index
        if update is None or index is None:
            return write.remove_all() if published else iter(())
        writes = self._writer.writes(update, replace=published)
        if not published:
            return writes
        tags = set(index.sets.tags.named(update.tags))
        topics = {topic_key(tags).decode() for tags in index.topics.tags}
        names = index.posts.users.numbering.index, index.posts.urls.numbering.index
        return chain(write.remove_others(tags, topics, *names), writes)

    def _load_published(self) -> None:
        """Only if no post has changed while they were read do they stand for what is published."""
        position = self.milestone().position
        update = self._load_posts()
        later = read_changes(self.store, position, read_log_end(self.store)[1])
        if later is None or self._concerns_tags(later):
            self._is_loaded = False
        elif update and self._index:
            self._index.fill_clusters(update)

    def _load_posts(self) -> "Update | None":
        self._index, self._is_loaded, self._waiting = None, True, []
        stored = ((user, one.url, one) for user, posts in scan_posts(self.store) for one in posts)
        while some := list(islice(stored, _POSTS_AT_ONCE)):
            self._put(some)
        if self._index is None:
            self._report(TagSummary())
            return None
        return self._advance_index(scan_preferences(self.store))

    def _advance_index(self, preferences: Mapping[str, Preferences]) -> "Update":
        assert self._index is not None
        update = self._index.advance()
        unlisted = {person: not chosen.findable for person, chosen in preferences.items()}
        self._index.set_unlisted(update, unlisted)
        self._report(self._writer.summary())
        return update

    def _put(self, posts: Iterable[tuple[str, str, Post | None]]) -> None:
        if self._index is None:
            # A stream without bookmarks never pays for numba.
            from tiecast.models.tags.index import TagIndex
            from tiecast.streams.tags.writer import TagWriter

            self._index = TagIndex(self.store.settings.min_support, self.store.settings.tag_window)
            self._writer = TagWriter(self._index, self.store)
        spell = tag_speller(self.store.settings.stem_tags)
        self._index.posts.put(
            [
                (user, url, spell(post.tags), post.time) if post else (user, url, None, 0)
                for user, url, post in posts
            ]
        )

    def _report(self, summary: TagSummary) -> None:
        self.report(
            {
                "posts": summary.posts,
                "topics": summary.topics,
                "saturation_bound": SATURATION.most,
                "saturated_tags": len(summary.saturated),
                "saturated": summary.saturated[:_SATURATED_TAGS_SHOWN],
            }
        )
