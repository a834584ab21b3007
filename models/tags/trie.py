"""Sets of tag numbers as paths in a trie, so that a set is one integer and is stored once."""

import numpy as np

from tiecast.models.arrays import Array
from tiecast.models.compiled import kernel
from tiecast.models.tags.tables import PairIndex, number_pair

EMPTY_SET = 0
TAG_BITS = 0xFFFFFFFF


@kernel()
def _insert(
    slots: Array, keys: Array, size: Array, starts: Array, tags: Array, nodes: Array
) -> None:
    for row in range(len(nodes)):
        node = np.int64(EMPTY_SET)
        for i in range(starts[row] + 1, starts[row + 1]):
            while i > starts[row] and tags[i] < tags[i - 1]:
                tags[i], tags[i - 1] = tags[i - 1], tags[i]
                i -= 1
        for i in range(starts[row], starts[row + 1]):
            node = np.int64(number_pair(slots, keys, size, node, np.int64(tags[i])))  # type: ignore[arg-type]
        nodes[row] = node


@kernel()
def spell_backwards(keys: Array, node: int, tags: Array, end: int) -> int:
    """Write a node's tags so that they stop at `end`; return where they start."""
    while node > EMPTY_SET:
        end -= 1
        tags[end] = keys[node] & TAG_BITS
        node = keys[node] >> 32
    return end


@kernel()
def _spell(keys: Array, nodes: Array, starts: Array) -> Array:
    for row in range(len(nodes)):
        node, end = nodes[row], starts[row]
        while node > EMPTY_SET:
            node, end = keys[node] >> 32, end + 1
        starts[row + 1] = end
    tags = np.empty(starts[len(nodes)], np.int32)
    for row in range(len(nodes)):
        spell_backwards(keys, np.int64(nodes[row]), tags, starts[row + 1])  # type: ignore[arg-type]
    return tags


class SetTrie(PairIndex):
    """A node is the pair (parent, greatest tag). Sets travel as row starts and tags end to end.

    >>> trie = SetTrie()
    >>> nodes = trie.insert(np.int64([0, 2, 4]), np.int32([7, 3, 3, 7]))
    >>> nodes.tolist(), trie.spell(nodes[:1])[1].tolist()
    ([2, 2], [3, 7])
    """

    def __init__(self) -> None:
        super().__init__()
        root = np.full(1, np.iinfo(np.int32).max, np.int32)
        self.numbers(root, root)

    def insert(self, starts: Array, tags: Array) -> Array:
        """The node of each set. Sorts each set's tags in place."""
        self.reserve(len(tags))
        nodes = np.empty(len(starts) - 1, np.int32)
        _insert(self.slots, self.keys, self.size, starts, tags, nodes)
        return nodes

    def spell(self, nodes: Array) -> tuple[Array, Array]:
        """Each node's tags, ascending. NOTHING has none."""
        starts = np.zeros(len(nodes) + 1, np.int64)
        return starts, _spell(self.keys, nodes, starts)
