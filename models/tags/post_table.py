"""Every post as a row of integers, and which of them the window lets count."""

from collections import Counter
from collections.abc import Sequence
from operator import itemgetter

import numpy as np

from tiecast.models.arrays import Array
from tiecast.models.clock import SECONDS_PER_DAY, current_day
from tiecast.models.tags.tables import (
    NOTHING,
    LinkedLists,
    OrderedIndex,
    PairIndex,
    grown,
    sorted_union,
)
from tiecast.models.tags.tag_sets import TagSets

# A user, a URL, the current tags and their time. With tags None, there is no such post.
Posting = tuple[str, str, Sequence[str] | None, float]


class Owners:
    """The users, or the URLs: their names, the one that each post has, and the posts of each."""

    def __init__(self) -> None:
        self.numbering = OrderedIndex()
        self.of_post: Array = np.zeros(0, np.int32)
        self.posts = LinkedLists()

    def attach(self, posts: Array, owners: Array, posts_in_all: int) -> None:
        self.of_post = grown(self.of_post, posts_in_all)
        self.of_post[posts] = owners
        self.posts.add(owners, posts, len(self.numbering))


class PostTable:
    """A (user, URL) keeps its row through retagging and deletion.

    `stored` is each post's tag set. `counted` is the same inside the window and NOTHING outside;
    `previous` is `counted` as it stood before the last `advance`.
    """

    def __init__(self, window: int | None) -> None:
        self.sets = TagSets()
        self.users, self.urls = Owners(), Owners()
        self.stored: Array = np.zeros(0, np.int32)
        self.counted: Array = np.zeros(0, np.int32)
        self.previous: Array = np.zeros(0, np.int32)
        self.times: Array = np.zeros(0, np.float64)
        self.days: Array = np.zeros(0, np.int32)
        self.posts_by_day: Counter[int] = Counter()
        self.today = 0
        self.size = 0  # how many posts count
        self._window = window
        self._clock_is_set = False
        self._rows = PairIndex()
        self._posts_of_set = LinkedLists()
        self._put: list[Array] = []
        self._advanced: Array = np.zeros(0, np.int32)

    @property
    def first_day(self) -> int | None:
        return None if self._window is None else self.today - self._window + 1

    def everything(self) -> Array:
        return np.arange(len(self._rows), dtype=np.int32)

    def put(self, postings: Sequence[Posting]) -> None:
        """Store postings of distinct (user, URL). They count from the next `advance`."""
        if not postings:
            return
        # zip(*postings) would make an iterator for each, and so set off full garbage collections.
        users, urls, tags, times = (list(map(itemgetter(part), postings)) for part in range(4))
        posts = self._number(users, urls)
        nodes = self.sets.number([some or () for some in tags])
        present = np.array([some is not None for some in tags])
        retagged = present & (self.stored[posts] != nodes)
        self._posts_of_set.add(nodes[retagged], posts[retagged], len(self.sets.trie))
        left = self.days[posts[self.stored[posts] != NOTHING]].tolist()
        self.stored[posts] = np.where(present, nodes, NOTHING)
        self.times[posts] = times
        self.days[posts] = self.times[posts] // SECONDS_PER_DAY
        came = self.days[posts[present]].tolist()
        self.posts_by_day.subtract(left)
        self.posts_by_day.update(came)
        # More posts on the clock's own day cannot move it, and to read years of days is slow.
        self._clock_is_set &= not left and came.count(self.today) == len(came)
        self._put.append(posts)

    def advance(self) -> Array:
        """Set the clock and count what was put. Returns the posts put or crossed by the window."""
        self.previous[self._advanced] = self.counted[self._advanced]
        posts, self._put = sorted_union(self._advanced[:0], *self._put), []
        opened_on = self.first_day
        if not self._clock_is_set:
            self.today, self._clock_is_set = current_day(self.posts_by_day), True
        if self.first_day is None:
            self.counted[posts] = self.stored[posts]
        else:
            if opened_on != self.first_day:
                inside = (self.days >= self.first_day) & (self.stored != NOTHING)
                crossed = (inside != (self.counted != NOTHING)).nonzero()[0]
                posts = sorted_union(posts, crossed.astype(np.int32))
            inside = self.days[posts] >= self.first_day
            self.counted[posts] = np.where(inside, self.stored[posts], NOTHING)
        self.size += int(np.count_nonzero(self.counted[posts] != NOTHING))
        self.size -= int(np.count_nonzero(self.previous[posts] != NOTHING))
        self._advanced = posts
        return posts

    def around(self, topics: Sequence[Sequence[int]], besides: Array) -> Array:
        """Posts that include `besides` and all with a topic's tags, inside the window or not."""
        if len(besides) == len(self._rows):
            return besides
        return sorted_union(besides, self._posts_of_set.of(self.sets.around(topics))[1])

    def _number(self, user_names: Sequence[str], url_names: Sequence[str]) -> Array:
        users, urls = self.users.numbering.number(user_names), self.urls.numbering.number(url_names)
        known = len(self._rows)
        posts = self._rows.numbers(users, urls)
        new, size = posts >= known, len(self._rows)
        self.users.attach(posts[new], users[new], size)
        self.urls.attach(posts[new], urls[new], size)
        if size > len(self.stored):
            self.stored = grown(self.stored, size, NOTHING)
            self.counted = grown(self.counted, size, NOTHING)
            self.previous = grown(self.previous, size, NOTHING)
            self.times, self.days = grown(self.times, size), grown(self.days, size)
        return posts
