"""Which events have been applied: a 79-bit fingerprint each, at about nine bytes.

Sixteen bits choose a set and 63 are its member, so the sets stay small and hold only integers,
which Redis packs.
"""

from collections.abc import Sequence
from itertools import compress

from tiecast.state.redis.transaction import Transaction


class Deduplicator:
    """Optimistic: repeats are rare, and a look-up costs as much as a write.

    It takes every event for new, and the commit fails if one was not. Only then, and for as long
    as batches hold repeats, does it look fingerprints up first.
    """

    def __init__(self) -> None:
        self._expects_repeats = False

    def record(self, transaction: Transaction, fingerprints: Sequence[int]) -> list[int]:
        """Record 128-bit fingerprints, and return the indices of those taken for new.

        If one of those is not, the commit conflicts, and the next call looks them up.
        """
        firsts = dict(zip(fingerprints[::-1], range(len(fingerprints) - 1, -1, -1), strict=True))
        key = transaction.keys.private("seen", "")
        sets = [f"{key}{one & 0xFFFF}" for one in firsts]
        members = [str(one >> 65) for one in firsts]
        new = [True] * len(firsts)
        if self._expects_repeats:
            questions = zip(["SISMEMBER"] * len(sets), sets, members, strict=True)
            new = [not seen for seen in transaction.store.read(questions)]
        transaction.add_new(compress(sets, new), compress(members, new))
        self._expects_repeats = True
        transaction.after_commit(lambda: setattr(self, "_expects_repeats", not all(new)))
        return sorted(compress(firsts.values(), new))
