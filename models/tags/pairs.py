"""How many posts carry each pair of tags."""

import numpy as np

from tiecast.models.arrays import Array
from tiecast.models.compiled import kernel
from tiecast.models.tags.tables import PairIndex, grown, number_pair, sorted_union
from tiecast.models.tags.tag_sets import SetChanges

_PAIRS_AT_ONCE = 1 << 20


@kernel()
def _count(
    slots: Array,
    keys: Array,
    size: Array,
    counts: Array,
    starts: Array,
    tags: Array,
    gains: Array,
    touched: Array,
) -> None:
    """counts[a, b] += gains[row], for each pair of tags a < b in each row."""
    at = 0
    for row in range(len(gains)):
        for i in range(starts[row], starts[row + 1]):
            for j in range(starts[row], i):
                pair = number_pair(slots, keys, size, np.int64(tags[j]), np.int64(tags[i]))  # type: ignore[arg-type]
                counts[pair] += gains[row]
                touched[at] = pair
                at += 1


class PairCounts:
    """
    >>> from tiecast.models.tags.tag_sets import TagSets
    >>> sets = TagSets()
    >>> posts = sets.number([("food", "recipes"), ("food", "recipes"), ("food",)])
    >>> [part.tolist() for part in PairCounts().update(sets.move(posts, posts[:0]))]
    [[0], [1], [2]]
    """

    def __init__(self) -> None:
        self._pairs = PairIndex()
        self._counts: Array = np.zeros(0, np.int32)

    def update(self, changes: SetChanges) -> tuple[Array, Array, Array]:
        """Returns each touched pair, as its lower tag, its higher tag and its new count."""
        lengths = changes.starts[1:] - changes.starts[:-1]
        ends = (lengths * (lengths - 1) // 2).cumsum()
        pairs, touched, first, done = self._pairs, [changes.tags[:0]], 0, 0
        while first < len(ends):
            last = max(first + 1, int(ends.searchsorted(done + _PAIRS_AT_ONCE)))
            some = np.empty(ends[last - 1] - done, np.int32)
            pairs.reserve(len(some))
            self._counts = grown(self._counts, len(pairs.keys))
            rows = changes.starts[first : last + 1], changes.tags, changes.gains[first:last]
            _count(pairs.slots, pairs.keys, pairs.size, self._counts, *rows, some)
            touched.append(some)
            first, done = last, done + len(some)
        numbers = sorted_union(*touched)
        return *pairs.pairs(numbers), self._counts[numbers]
