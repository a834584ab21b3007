"""Closed sets by prefix-preserving closure extension (LCM: Uno, Asai, Uchida and Arimura, 2004).

Each closed set is reached once, from its parent, by adding one tag and closing. The work is
polynomial for each set found, however many subsets the posts have.

    posts(X) = the posts that have every tag of X
    closure(X) = the tags that every post of posts(X) has;  X is closed if closure(X) = X
"""

import numpy as np

from tiecast.models.arrays import Array
from tiecast.models.compiled import kernel

OUT_OF_ROOM = -1
_FRAME = 4  # first row, last row, the tag added, how many of the parent's tags lie above it


@kernel()
def mine(
    starts: Array,
    tags: Array,
    posts: Array,
    allowed: Array,
    min_support: int,
    limit: int,
    shallow: bool,
    scratch: Array,
    found: Array,
) -> tuple[int, int]:
    """Write the closed sets of the rows that hold only allowed tags, as size, support, tags.

    Row r has tags[starts[r]:starts[r + 1]], ascending, on posts[r] posts. `shallow` stops at the
    closures of one added tag, and may repeat them. `scratch` is zero, three numbers a tag, and is
    left so. Returns the length written, or OUT_OF_ROOM, and the number of sets, up to `limit`.
    """
    room = len(found)
    rows, stack = np.empty(room, np.int32), np.empty(room, np.int64)
    seen = np.empty(min(len(tags), len(scratch)), np.int32)
    top = 0
    if len(posts) + _FRAME > room:
        return OUT_OF_ROOM, 0
    for row in range(len(posts)):
        if posts[row] > 0:
            rows[top] = row
            top += 1
    stack[0], stack[1], stack[2], stack[3] = 0, top, len(scratch), 0
    depth, written, sets = _FRAME, 0, 0

    while depth and written >= 0 and sets < limit:
        depth -= _FRAME
        first, top, added, above = (
            stack[depth],
            stack[depth + 1],
            stack[depth + 2],
            stack[depth + 3],
        )
        last, is_root = top, added == len(scratch)

        # 1. Count each tag's posts and rows. A tag on all the posts is in the closure.
        support, kinds = 0, 0
        for i in range(first, last):
            row = rows[i]
            support += posts[row]
            for j in range(starts[row], starts[row + 1]):
                tag = tags[j]
                if scratch[tag, 0] == 0:
                    seen[kinds] = tag
                    kinds += 1
                scratch[tag, 0] += posts[row]
                scratch[tag, 1] += 1

        # 2. A closure that gained a tag above the added one is reached by another path.
        wanted, size = support >= min_support, 0
        for i in range(kinds):
            if scratch[seen[i], 0] == support:
                wanted = wanted and allowed[seen[i]]
                above -= seen[i] > added
                size += 1
        if wanted and (above == 0 or shallow):
            sets += 1
            if written + size + 2 > room:
                written = OUT_OF_ROOM
            else:
                found[written], found[written + 1] = size, support
                written += 2
                for j in range(starts[rows[first]], starts[rows[first] + 1]):
                    if scratch[tags[j], 0] == support:
                        found[written] = tags[j]
                        written += 1

            # 3. Set aside rows for each frequent extension, and deliver them in one pass.
            for i in range(kinds if is_root or not shallow else 0):
                tag = seen[i]
                if tag < added and allowed[tag] and min_support <= scratch[tag, 0] < support:
                    if written < 0:
                        break
                    if max(top + scratch[tag, 1], depth + _FRAME) > room:
                        written = OUT_OF_ROOM
                        break
                    higher = 0
                    while higher < size and found[written - 1 - higher] > tag:
                        higher += 1
                    stack[depth], stack[depth + 1] = top, top + scratch[tag, 1]
                    stack[depth + 2], stack[depth + 3] = tag, higher
                    scratch[tag, 2] = top
                    top += scratch[tag, 1]
                    depth += _FRAME
            for i in range(first, last if top > last else first):
                for j in range(starts[rows[i]], starts[rows[i] + 1]):
                    if scratch[tags[j], 2]:
                        rows[scratch[tags[j], 2]] = rows[i]
                        scratch[tags[j], 2] += 1

        for i in range(kinds):
            scratch[seen[i], 0] = scratch[seen[i], 1] = scratch[seen[i], 2] = 0
    return written, sets


@kernel()
def count_sets_of_tags(found: Array, counts: Array) -> None:
    """Count, for each tag, the sets that have it among those that `mine` wrote."""
    at = 0
    while at < len(found):
        for i in range(at + 2, at + 2 + found[at]):
            counts[found[i]] += 1
        at += 2 + found[at]
