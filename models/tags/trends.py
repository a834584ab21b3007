"""Each topic's support in the last week, against its usual week."""

import numpy as np

from tiecast.models.arrays import Array
from tiecast.models.tags.post_table import PostTable
from tiecast.models.tags.tables import NOTHING, grown
from tiecast.models.tags.topic_table import TopicTable

RECENT_DAYS = 7
USUAL_DAYS = 28


class Trends:
    """Both periods end by the bookmarks' clock, and take no notice of the window."""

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
        moved = []
        if (table.today, self._days_of_history()) != (self._today, self._usual_days):
            self._today, self._usual_days = table.today, self._days_of_history()
            moved.append(np.flatnonzero(self._counts.any(axis=1)).astype(np.int32))
            posts = table.everything()
        moved += self._recount(posts)
        if began:
            fresh = np.zeros_like(self._counts)
            sets = self._sets[around_began]
            for counts in self._topics.count_posts(np.array([0, len(sets)]), *sets.T.copy()):
                fresh[counts.topics, 0], fresh[counts.topics, 1] = counts.now, counts.before
            self._counts[began] = fresh[began]
        return np.concatenate([posts[:0], *moved])

    def _recount(self, posts: Array) -> list[Array]:
        ages = self._posts.today - self._posts.days[posts]
        periods = (
            (ages >= 0) & (ages < RECENT_DAYS),
            (ages >= RECENT_DAYS) & (ages < RECENT_DAYS + USUAL_DAYS),
        )
        moved = []
        for period, inside in enumerate(periods):
            now, before = (
                np.where(inside, self._posts.stored[posts], NOTHING),
                self._sets[posts, period],
            )
            if (changed := now != before).any():
                self._sets[posts, period] = now
                now, before = now[changed], before[changed]
                for counts in self._topics.count_posts(np.array([0, len(now)]), now, before):
                    self._counts[counts.topics, period] += counts.now - counts.before
                    moved.append(counts.topics)
        return moved

    def _days_of_history(self) -> int:
        """How much of the earlier period the stream covers, so that a young one does not trend."""
        last, by_day = self._posts.today - RECENT_DAYS, self._posts.posts_by_day
        return next((days for days in range(USUAL_DAYS, 0, -1) if by_day.get(last - days + 1)), 0)
