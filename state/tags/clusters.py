"""Whole answers about tags, computed from the posts. The published heads are how they begin."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator

from tiecast.models.clock import day_of
from tiecast.models.tags.ranking import name_order, topic_order
from tiecast.models.tags.spelling import tag_speller
from tiecast.state.people import slices
from tiecast.state.posts import Post, read_posts_of
from tiecast.state.preferences import read_preferences
from tiecast.state.redis.store import Store
from tiecast.state.tags.hints import read_hinted_posts, read_posts_of_url
from tiecast.state.tags.topics import TagKeys, Tags, read_summary, read_topic_tags


class PostReader:
    """Reads posts as the tag stage counts them: inside the window, and stemmed if tags are."""

    def __init__(self, store: Store) -> None:
        store.refresh()
        self._store = store
        self._spell = tag_speller(store.settings.stem_tags)
        self._first_day = read_summary(store).first_day

    def users_of(self, tags: Collection[str]) -> list[tuple[str, int]]:
        """Without those who chose not to be found."""
        ranked = _ranked(user for user, _ in self._with_tags(tags))
        preferences = read_preferences(self._store, [user for user, _ in ranked])
        return [one for one, chosen in zip(ranked, preferences, strict=True) if chosen.findable]

    def urls_of(self, tags: Collection[str]) -> list[tuple[str, int]]:
        return _ranked(post.url for _, post in self._with_tags(tags))

    def urls_of_user(self, user: str) -> list[tuple[str, float]]:
        posts = self._counted(read_posts_of(self._store, [user])[0])
        posts.sort(key=lambda post: (-post.time, name_order(post.url)))
        return [(post.url, post.time) for post in posts]

    def topics_of_user(self, user: str) -> list[tuple[Tags, int]]:
        return self._topics_in(self._counted(read_posts_of(self._store, [user])[0]))

    def topics_of_url(self, url: str) -> list[tuple[Tags, int]]:
        return self._topics_in(self._counted(read_posts_of_url(self._store, url)))

    def _counts(self, post: Post) -> bool:
        return self._first_day is None or day_of(post.time) >= self._first_day

    def _counted(self, posts: Iterable[Post]) -> list[Post]:
        return list(filter(self._counts, posts))

    def _with_tags(self, tags: Collection[str]) -> Iterator[tuple[str, Post]]:
        wanted = set(tags)
        for user, post in read_hinted_posts(self._store, wanted):
            if wanted.issubset(self._spell(post.tags)) and self._counts(post):
                yield user, post

    def _topics_in(self, posts: list[Post]) -> list[tuple[Tags, int]]:
        posts_of: dict[str, set[int]] = defaultdict(set)
        for number, post in enumerate(posts):
            for tag in self._spell(post.tags):
                posts_of[tag].add(number)
        prefix = TagKeys(self._store.keys).topics_of_tag
        keys: set[bytes] = set()
        for tags in slices(list(posts_of), 20):
            keys.update(*self._store.read(("ZRANGE", prefix + tag, 0, -1) for tag in tags))
        counted = [
            (tags, count)
            for tags in read_topic_tags(self._store, keys)
            if (count := len(set.intersection(*(posts_of[tag] for tag in tags))))
        ]
        return sorted(counted, key=lambda one: (-one[1], topic_order(one[0])))


def _ranked(names: Iterable[str]) -> list[tuple[str, int]]:
    return sorted(Counter(names).items(), key=lambda one: (-one[1], name_order(one[0])))
