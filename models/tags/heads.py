"""The best few of many, by score and then by a fixed order. Empty places hold NOTHING."""

import numpy as np

from tiecast.models.arrays import Array
from tiecast.models.compiled import kernel
from tiecast.models.tags.ranking import HEAD
from tiecast.models.tags.tables import NOTHING


@kernel()
def _place(ids: Array, scores: Array, row: int, new: int, score: float, order: Array) -> None:
    """Insert `new` in a row sorted by (-score, order), dropping what falls off its end."""
    place = HEAD
    while place and (
        ids[row, place - 1] == NOTHING
        or score > scores[row, place - 1]
        or (score == scores[row, place - 1] and order[new] < order[ids[row, place - 1]])
    ):
        if place < HEAD:
            ids[row, place], scores[row, place] = ids[row, place - 1], scores[row, place - 1]
        place -= 1
    if place < HEAD:
        ids[row, place], scores[row, place] = new, score


@kernel()
def _choose(
    starts: Array,
    ids: Array,
    scores: Array,
    wanted: Array,
    order: Array,
    best: Array,
    best_scores: Array,
    sizes: Array,
) -> None:
    for row in range(len(sizes)):
        for i in range(starts[row], starts[row + 1]):
            if wanted[i]:
                sizes[row] += 1
                _place(best, best_scores, row, ids[i], scores[i], order)


def heads_of(
    starts: Array, ids: Array, scores: Array, wanted: Array, order: Array
) -> tuple[Array, Array, Array]:
    """For each row: how many entries are wanted, and the best of them with their scores."""
    rows = len(starts) - 1
    best, sizes = np.full((rows, HEAD), NOTHING, np.int32), np.zeros(rows, np.int64)
    best_scores = np.zeros((rows, HEAD), np.float64)
    _choose(starts, ids, scores.astype(np.float64), wanted, order, best, best_scores, sizes)
    return sizes, best, best_scores


@kernel()
def revise_heads(
    members: Array,
    starts: Array,
    topics: Array,
    now: Array,
    before: Array,
    empty: Array,
    order: Array,
    sizes: Array,
    ids: Array,
    scores: Array,
    stale: Array,
) -> None:
    """Move each member from its count before to its count now in each topic's cluster.

    An `empty` cluster is being filled, so nobody was in it. A head goes `stale` when a member
    falls to its end, where someone outside it may be better.
    """
    for row in range(len(members)):
        member = members[row]
        for i in range(starts[row], starts[row + 1]):
            topic = topics[i]
            was = 0 if empty[topic] else before[i]
            if now[i] == was:
                continue
            listed = False
            for place in range(HEAD if was else 0):
                listed = listed or ids[topic, place] == member
                if listed and place + 1 < HEAD:
                    ids[topic, place] = ids[topic, place + 1]
                    scores[topic, place] = scores[topic, place + 1]
            if listed:
                ids[topic, HEAD - 1] = NOTHING
            if now[i]:
                _place(ids, scores, np.int64(topic), member, np.float64(now[i]), order)  # type: ignore[arg-type]
            if listed and now[i] < was and sizes[topic] > HEAD:
                stale[topic] |= now[i] == 0 or ids[topic, HEAD - 1] == member
            sizes[topic] += (now[i] > 0) - (was > 0)
