"""Each topic's support in the last week, against its usual week."""

import math

import numpy as np

from tiecast.models.arrays import Array
from tiecast.models.tags.post_table import PostTable
from tiecast.models.tags.ranking import POSTS_PER_USER_AND_WEEK
from tiecast.models.tags.tables import NOTHING, grown, sorted_union
from tiecast.models.tags.topic_table import TopicTable

RECENT_DAYS = 7
USUAL_DAYS = 28
_RECENT, _EARLIER = range(2)


class Trends:
    """Both periods end by the bookmarks' clock, and take no notice of the window.

        count(topic, period) = the sum over users of min(their posts in it, the period's cap)

    The cap is POSTS_PER_USER_AND_WEEK for each week of the period.
    """

    def __init__(self, posts: PostTable, topics: TopicTable) -> None:
        self._posts = posts
        self._topics = topics
        self._sets: Array = np.zeros((0, 2), np.int32)  # by post: its set if recent, if earlier
        self._counts: Array = np.zeros((0, 2), np.int64)  # by topic
        self._today: int | None = None
        self._usual_days = 0

    def of(self, topic: int) -> tuple[int, float]:
        """Recent and usual support. With no earlier posts at all, the recent is the usual."""
        recent, earlier = self._counts[topic].tolist()
        usual = earlier * RECENT_DAYS / self._usual_days if self._usual_days else float(recent)
        return recent, usual

    def update(self, posts: Array, began: list[int], around_began: Array) -> Array:
        """Follow changed posts and new topics; returns the topics whose figures may have moved."""
        table = self._posts
        self._sets = grown(self._sets, len(table.stored), NOTHING)
        self._counts = grown(self._counts, len(self._topics.tags))
        moved = [posts[:0]]
        is_new = np.zeros(len(self._counts), np.bool_)
        is_new[began], self._counts[began] = True, 0
        if (table.today, self._days_of_history()) != (self._today, self._usual_days):
            self._today, self._usual_days = table.today, self._days_of_history()
            moved.append(np.flatnonzero(self._counts.any(axis=1)).astype(np.int32))
            posts, self._counts[:], self._sets[:] = table.everything(), 0, NOTHING
        for period in _RECENT, _EARLIER:
            moved += self._recount(period, posts, around_began if began else posts[:0], is_new)
        return np.concatenate(moved)

    def _recount(self, period: int, posts: Array, around: Array, is_new: Array) -> list[Array]:
        """Count again the users who have a changed post in the period, or one of a new topic."""
        table, sets = self._posts, self._sets[:, period]
        first, days = (0, RECENT_DAYS) if period == _RECENT else (RECENT_DAYS, self._usual_days)
        ages = table.today - table.days[posts]
        now = np.where((first <= ages) & (ages < first + days), table.stored[posts], NOTHING)
        owners = table.users.of_post
        users = sorted_union(
            owners[posts[now != sets[posts]]], owners[around[sets[around] != NOTHING]]
        )
        starts, theirs = table.users.posts.of(users)
        before = sets[theirs]
        sets[posts] = now
        cap, moved = POSTS_PER_USER_AND_WEEK * math.ceil(days / RECENT_DAYS), []
        for some in self._topics.count_posts(starts, sets[theirs], before):
            gains = some.now.clip(max=cap) - some.before.clip(max=cap) * ~is_new[some.topics]
            np.add.at(self._counts[:, period], some.topics, gains)
            moved.append(some.topics[gains != 0])
        return moved

    def _days_of_history(self) -> int:
        """How much of the earlier period the stream covers, so that a young one does not trend."""
        last, by_day = self._posts.today - RECENT_DAYS, self._posts.posts_by_day
        return next((days for days in range(USUAL_DAYS, 0, -1) if by_day.get(last - days + 1)), 0)
