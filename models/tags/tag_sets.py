"""The posts as the miner sees them: distinct tag sets, and how many posts have each."""

from array import array
from collections import defaultdict
from collections.abc import Sequence, Sized
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np

from tiecast.models.arrays import Array
from tiecast.models.tags.tables import NOTHING, OrderedIndex, grown, sorted_union
from tiecast.models.tags.trie import SetTrie

_FEW_TOPICS = 200


class SetChanges(NamedTuple):
    """Tag sets whose number of posts changed, spelled out, and the distinct tags in them."""

    starts: Array
    tags: Array
    gains: Array
    touched: Array


def starts_of(rows: Sequence[Sized]) -> Array:
    return np.fromiter(accumulate(map(len, rows), initial=0), np.int64, len(rows) + 1)


class TagSets:
    """
    >>> sets = TagSets()
    >>> nodes = sets.number([("food", "recipes"), ("food",), ("food", "recipes")])
    >>> changes = sets.move(came=nodes, went=nodes[:0])
    >>> sets.counts[: len(sets.tags)].tolist(), changes.gains.tolist()
    ([3, 2], [1, 2])
    """

    def __init__(self) -> None:
        self.tags = OrderedIndex()
        self.trie = SetTrie()
        self.counts: Array = np.zeros(0, np.int64)  # posts by tag
        self.posts: Array = np.zeros(0, np.int64)  # posts by set
        self._listed: Array = np.zeros(0, np.bool_)
        self._sets_of_tag: dict[int, array[int]] = defaultdict(lambda: array("i"))

    def number(self, sets: Sequence[Sequence[str]]) -> Array:
        """The number of each set of distinct tags. It counts for nothing until `move`."""
        nodes = self.trie.insert(starts_of(sets), self.tags.number(list(chain.from_iterable(sets))))
        self.counts = grown(self.counts, len(self.tags))
        self.posts = grown(self.posts, len(self.trie))
        self._listed = grown(self._listed, len(self.trie))
        self._list(sorted_union(nodes[~self._listed[nodes]]))
        return nodes

    def move(self, came: Array, went: Array) -> SetChanges:
        """Count one more post for each set that came, and one fewer for each that went."""
        came, went = came[came != NOTHING], went[went != NOTHING]
        nodes = sorted_union(came, went)
        before = self.posts[nodes]
        np.add.at(self.posts, came, 1)
        np.subtract.at(self.posts, went, 1)
        gains = self.posts[nodes] - before
        nodes, gains = nodes[gains != 0], gains[gains != 0]
        starts, tags = self.trie.spell(nodes)
        np.add.at(self.counts, tags, gains.repeat(starts[1:] - starts[:-1]))
        return SetChanges(starts, tags, gains, sorted_union(tags))

    def with_tag(self, tag: int) -> Array:
        """Every set ever numbered that has the tag."""
        return np.array(self._sets_of_tag[tag], np.int32)

    def around(self, topics: Sequence[Sequence[int]]) -> Array:
        """Sets that include all the supersets of the topics, and few others if these are few."""
        rarest = [min(topic, key=lambda tag: len(self._sets_of_tag[tag])) for topic in topics]
        if len(topics) > _FEW_TOPICS:
            return sorted_union(*map(self.with_tag, set(rarest)))
        return sorted_union(*map(self._supersets, topics, rarest))

    def _supersets(self, topic: Sequence[int], rarest: int) -> Array:
        nodes = self.with_tag(rarest)
        starts, tags = self.trie.spell(nodes)
        shared = np.add.reduceat(np.isin(tags, topic), starts[:-1], dtype=np.int64)
        return nodes[shared == len(topic)]  # type: ignore[no-any-return]

    def _list(self, nodes: Array) -> None:
        if not len(nodes):
            return
        self._listed[nodes] = True
        starts, tags = self.trie.spell(nodes)
        for node, (start, end) in zip(nodes.tolist(), pairwise(starts.tolist()), strict=True):
            for tag in tags[start:end].tolist():
                self._sets_of_tag[tag].append(node)
