"""The closed frequent tag sets, kept exact as posts come, change and go.

A post can change only sets that are subsets of it, so those are mined again among the posts that
share its tags. Backfill is the same step over all the tags at once.

The bound: a tag in more closed sets than `Saturation` allows for its posts is saturated. Every
topic with an unsaturated tag is kept; of the rest, only the closures of one or two tags. That
depends on the posts alone, never on their order.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from tiecast.models.arrays import Array
from tiecast.models.tags import lcm
from tiecast.models.tags.ranking import SATURATION, Saturation
from tiecast.models.tags.tables import grown
from tiecast.models.tags.tag_sets import SetChanges, TagSets

# Mining a tag to full depth costs about this many scans of its posts.
_SCANS_TO_MINE = 3

Topic = tuple[int, ...]
Supports = dict[Topic, int]


class ClosedSets:
    """
    >>> sets = TagSets()
    >>> closed = ClosedSets(sets, min_support=2)
    >>> posts = sets.number([("food", "recipes"), ("food", "recipes"), ("food",)])
    >>> closed.update(sets.move(came=posts[:2], went=posts[:0]))
    ([(0, 1)], [])
    >>> closed.update(sets.move(came=posts[2:], went=posts[:1]))
    ([(0,)], [(0, 1)])
    """

    def __init__(
        self, sets: TagSets, min_support: int, saturation: Saturation = SATURATION
    ) -> None:
        self.supports: Supports = {}
        self._sets = sets
        self._min_support = min_support
        self._saturation = saturation
        self._of_tag: dict[int, set[Topic]] = defaultdict(set)
        self._coarse: dict[int, Supports] = {}  # by saturated tag: its closures with one more tag
        self._proven: set[int] = set()  # tags that this update has shown to be saturated
        self._existed: dict[Topic, bool] = {}
        self._allowed: Array = np.zeros(0, np.bool_)
        self._scratch: Array = np.zeros((0, 3), np.int64)

    @property
    def saturated(self) -> list[int]:
        return list(self._coarse)

    def update(self, changes: SetChanges) -> tuple[list[Topic], list[Topic]]:
        """Follow a move of the tag sets. Returns the topics that began and those that ended."""
        self._allowed = grown(self._allowed, len(self._sets.tags))
        self._scratch = grown(self._scratch, len(self._sets.tags))
        self._proven.clear()
        shrunk: set[int] = set()
        saturated = set(self._coarse)
        for region, lost_posts in self._regions(changes):
            self._mine_within(region, lost_posts)
            shrunk.update(region if lost_posts else ())
        # More posts never mean fewer closed sets, so they end saturation only by raising the limit.
        gained = int(changes.gains.clip(0).sum())
        for tag in sorted(saturated.intersection(changes.touched.tolist())):
            may_end = tag in shrunk or self._limit(tag, gained) < self._saturation.most
            if may_end and tag not in self._proven and (found := self._mine_all(tag)) is not None:
                del self._coarse[tag]
                self._revise(self._of_tag[tag], found)
        self._bound([tag for tag in changes.touched.tolist() if self._is_saturated(tag)])
        existed, self._existed = self._existed, {}
        began = [topic for topic, was in existed.items() if not was and topic in self.supports]
        return began, [
            topic for topic, was in existed.items() if was and topic not in self.supports
        ]

    def _regions(self, changes: SetChanges) -> Iterable[tuple[list[int], bool]]:
        """Each changed set by itself, or all their tags at once where that is cheaper."""
        counts = self._sets.counts
        if len(changes.gains) > _SCANS_TO_MINE:
            apart, together = counts[changes.tags] + 1, counts[changes.touched] + 1
            if apart.sum() > _SCANS_TO_MINE * together.sum():
                return [(changes.touched.tolist(), bool((changes.gains < 0).any()))]
        tags = changes.tags.tolist()
        regions = (tags[start:end] for start, end in pairwise(changes.starts.tolist()))
        return zip(regions, (changes.gains < 0).tolist(), strict=True)

    def _mine_within(self, region: list[int], lost_posts: bool) -> None:
        """Make the subsets of a region exact, each under its rarest unsaturated tag."""
        counts = self._sets.counts
        region = [tag for tag in region if counts[tag] >= self._min_support or tag in self._of_tag]
        left = set(region)
        self._allowed[region] = True
        for tag in sorted(region, key=counts.__getitem__):
            if tag in self._coarse:
                continue
            found: Supports | None
            if len(left) == 1 and not lost_posts and (tag,) in self.supports:
                # The commonest tag, which has the most posts to scan, needs no scan.
                found = {(tag,): int(counts[tag])}
            elif tag in self._proven or (found := self._mine(tag, self._allowed)) is None:
                self._coarse[tag] = {}
                continue
            self._revise(filter(left.issuperset, self._of_tag[tag] if lost_posts else ()), found)
            left.remove(tag)
            self._allowed[tag] = False
        for tag in left:
            self._allowed[tag] = False

    def _limit(self, tag: int, fewer_posts: int = 0) -> int:
        return self._saturation.limit(int(self._sets.counts[tag]) - fewer_posts, self._min_support)

    def _is_saturated(self, tag: int) -> bool:
        return tag in self._coarse or len(self._of_tag.get(tag, ())) > self._limit(tag)

    def _bound(self, touched: list[int]) -> None:
        """Of the topics whose tags are all saturated, keep the closures of one or two tags."""
        if not touched:
            return
        for tag in touched:
            self._coarse[tag] = self._mine_all(tag, shallow=True) or {}
        kept = {topic: n for found in self._coarse.values() for topic, n in found.items()}
        doubtful = set().union(*(self._of_tag[tag] for tag in touched))
        self._revise(filter(set(self._coarse).issuperset, doubtful), kept)

    def _mine_all(self, tag: int, shallow: bool = False) -> Supports | None:
        return self._mine(tag, np.ones(len(self._allowed), np.bool_), shallow)

    def _mine(self, tag: int, allowed: Array, shallow: bool = False) -> Supports | None:
        """The closed sets that have this tag and only allowed ones; None if they saturate it."""
        nodes = self._sets.with_tag(tag)
        rows = *self._sets.trie.spell(nodes), self._sets.posts[nodes]
        # Going on past the bound shows that other tags are saturated too, and spares mining them.
        limit = len(allowed) + 1 if shallow else self._limit(tag) * 5 // 4 + 1
        room = (1 << 14) + 4 * len(rows[1])
        while True:
            output = np.empty(room, np.int64)
            size, sets = lcm.mine(
                *rows, allowed, self._min_support, limit, shallow, self._scratch, output
            )
            if size != lcm.OUT_OF_ROOM:
                break
            room *= 16
        if sets > self._limit(tag) and not shallow:
            counts = np.zeros(len(allowed), np.int64)
            lcm.count_sets_of_tags(output[:size], counts)
            crowded = (
                (counts > min(self._saturation.least, self._saturation.most)).nonzero()[0].tolist()
            )
            self._proven.update(one for one in crowded if counts[one] > self._limit(one))
            return None
        flat, found, at = output[:size].tolist(), {}, 0
        while at < size:
            found[tuple(flat[at + 2 : at + 2 + flat[at]])] = flat[at + 1]
            at += 2 + flat[at]
        return found

    def _revise(self, old: Iterable[Topic], found: Supports) -> None:
        """Replace some topics by those found in their place."""
        for topic in [topic for topic in old if topic not in found]:
            self._existed.setdefault(topic, True)
            del self.supports[topic]
            for tag in topic:
                self._of_tag[tag].remove(topic)
        for topic in found:
            if topic not in self.supports:
                self._existed.setdefault(topic, False)
                for tag in topic:
                    self._of_tag[tag].add(topic)
        self.supports.update(found)
