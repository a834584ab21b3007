"""Finding the topics that a post contains, without trying the post's subsets."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from tiecast.models.arrays import Array
from tiecast.models.compiled import kernel
from tiecast.models.tags.tables import NOTHING, grown, slot_of
from tiecast.models.tags.tag_sets import starts_of
from tiecast.models.tags.trie import EMPTY_SET, TAG_BITS, SetTrie

VALUE, _CHILD, _SIBLING, _CHILDREN = range(4)


@kernel()
def _link(keys: Array, nodes: Array, first: int, last: int) -> None:
    for node in range(first, last):
        parent = keys[node] >> 32
        nodes[node, _SIBLING], nodes[parent, _CHILD] = nodes[parent, _CHILD], node
        nodes[parent, _CHILDREN] = max(nodes[parent, _CHILDREN], 0) + 1


@kernel()
def find_subsets(
    slots: Array, keys: Array, nodes: Array, tags: Array, places: Array, found: Array
) -> int:
    """Fill `found` with the nodes that are subsets of the ascending tags; return how many.

    From each node it tries the children or the remaining tags, whichever are fewer. `places` is
    NOTHING for every tag, and is left so.
    """
    for place in range(len(tags)):
        places[tags[place]] = place
    found[0], size, done = EMPTY_SET, 1, 0
    while done < size:
        node = found[done]
        rest = places[keys[node] & TAG_BITS] + 1 if done else 0
        done += 1
        if nodes[node, _CHILDREN] <= len(tags) - rest:
            child = nodes[node, _CHILD]
            while child != NOTHING:
                if places[keys[child] & TAG_BITS] != NOTHING:
                    found[size] = child
                    size += 1
                child = nodes[child, _SIBLING]
            continue
        for place in range(rest, len(tags)):
            child = slots[slot_of(slots, keys, np.int64(node), np.int64(tags[place]))]  # type: ignore[arg-type]
            if child != NOTHING:
                found[size] = child
                size += 1
    for tag in tags:
        places[tag] = NOTHING
    return size


class SubsetTrie(SetTrie):
    """A trie whose nodes have a value, or NOTHING, and know their children."""

    def __init__(self) -> None:
        super().__init__()
        self.nodes: Array = np.full((1, 4), NOTHING, np.int32)

    def assign(self, sets: Sequence[Sequence[int]], values: Sequence[int]) -> None:
        known = len(self)
        ends = self.insert(starts_of(sets), np.fromiter(chain.from_iterable(sets), np.int32))
        self.nodes = grown(self.nodes, len(self), NOTHING)
        _link(self.keys, self.nodes, known, len(self))
        self.nodes[ends, VALUE] = values
