"""The topics by number, and how many of some posts fall in each."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tiecast.models.arrays import Array
from tiecast.models.compiled import kernel
from tiecast.models.tags.closed_sets import Topic
from tiecast.models.tags.ranking import topic_order
from tiecast.models.tags.subsets import VALUE, SubsetTrie, find_subsets
from tiecast.models.tags.tables import NOTHING, grown
from tiecast.models.tags.tag_sets import TagSets
from tiecast.models.tags.trie import spell_backwards

_ENTRIES = 1 << 16
_ROWS = 4_096


class TopicCounts(NamedTuple):
    """For a run of rows: entries starts[r]:starts[r + 1] are row r's topics and two counts."""

    rows: slice
    starts: Array
    topics: Array
    now: Array
    before: Array


@kernel()
def _count_posts(
    starts: Array,
    now: Array,
    before: Array,
    set_keys: Array,
    slots: Array,
    keys: Array,
    nodes: Array,
    scratch: Array,
    out_starts: Array,
    out: Array,
) -> int:
    """out[topic] = |{post in the row: topic is a subset of its tags}|, now and before.

    Stops when `out` might overflow, and returns the rows done. scratch[:2] is NOTHING, and left so.
    """
    entry_of, places, found, tags = scratch[0], scratch[1], scratch[2], scratch[3]
    size = 0
    for row in range(len(starts) - 1):
        if size > _ENTRIES:
            return row
        for i in range(starts[row], starts[row + 1]):
            same = now[i] == before[i]
            for side in range(1 if same else 2):
                node = np.int64(before[i] if side else now[i])
                first = spell_backwards(set_keys, node, tags, len(tags))  # type: ignore[arg-type]
                for k in range(find_subsets(slots, keys, nodes, tags[first:], places, found)):
                    topic = nodes[found[k], VALUE]
                    if topic == NOTHING:
                        continue
                    if entry_of[topic] == NOTHING:
                        entry_of[topic] = size
                        out[0, size], out[1, size], out[2, size] = topic, 0, 0
                        size += 1
                    out[1 + side, entry_of[topic]] += 1
                    out[2, entry_of[topic]] += same
        for entry in range(out_starts[row], size):
            entry_of[out[0, entry]] = NOTHING
        out_starts[row + 1] = size
    return len(starts) - 1


class TopicTable:
    """A topic's number is given to another once it has ended."""

    def __init__(self, sets: TagSets) -> None:
        self.numbers: dict[Topic, int] = {}
        self.members: list[Topic] = []
        self.tags: list[tuple[str, ...]] = []
        self.order: Array = np.zeros(0, np.int64)
        self._sets = sets
        self._trie = SubsetTrie()
        self._ended = 0
        self._scratch: Array = np.zeros((4, 0), np.int32)
        self._free: list[int] = []

    def spell(self, topic: Topic) -> tuple[str, ...]:
        return tuple(sorted(self._sets.tags.names[tag] for tag in topic))

    def replace(self, ended: Sequence[Topic], began: Sequence[Topic]) -> None:
        self._free += map(self.numbers.pop, ended)
        for topic in began:
            if not self._free:
                self._free.append(len(self.tags))
                self.tags.append(())
                self.members.append(())
                self.order = grown(self.order, len(self.tags))
            number = self.numbers[topic] = self._free.pop()
            tags = self.spell(topic)
            self.members[number], self.tags[number] = topic, tags
            self.order[number] = topic_order(tags)
        changed = [*ended, *began]
        self._ended += len(ended)
        if self._ended > len(self.numbers):  # their paths would slow every search
            self._trie, self._ended, changed = SubsetTrie(), 0, list(self.numbers)
        self._trie.assign(changed, [self.numbers.get(topic, NOTHING) for topic in changed])

    def count_posts(self, starts: Array, now: Array, before: Array) -> Iterator[TopicCounts]:
        """Count the topics in each row of posts, given each post's tag set at two times."""
        needed = max(len(self._trie), len(self._sets.tags))
        if needed > self._scratch.shape[1]:
            self._scratch = np.full((4, 2 * needed), NOTHING, np.int32)
        tables = self._sets.trie.keys, self._trie.slots, self._trie.keys, self._trie.nodes
        first = 0
        while first < len(starts) - 1:
            some = starts[first : first + _ROWS + 1]
            ends = np.zeros(len(some), np.int64)
            out = np.empty((3, _ENTRIES + len(self.tags)), np.int32)
            rows = _count_posts(some, now, before, *tables, self._scratch, ends, out)
            yield TopicCounts(slice(first, first + rows), ends[: rows + 1], *out[:, : ends[rows]])
            first += rows
