"""Which events have been applied: a 79-bit fingerprint each, at about nine bytes.

Sixteen bits choose a set and 63 are its member, so the sets stay small and hold only integers,
which Redis packs.
"""

from collections.abc import Sequence

from tiecast.state.transaction import Transaction


def mark_seen(transaction: Transaction, fingerprints: Sequence[int]) -> list[int]:
    """Record 128-bit fingerprints, and return the indices of those that are new."""
    key = transaction.keys.private("seen", "")
    firsts = dict(zip(fingerprints[::-1], range(len(fingerprints) - 1, -1, -1), strict=True))
    questions = [("SISMEMBER", f"{key}{one & 0xFFFF}", str(one >> 65)) for one in firsts]
    answers = transaction.read(questions)
    transaction.writes += [
        ("SADD", shard, member)
        for (_, shard, member), seen in zip(questions, answers, strict=True)
        if not seen
    ]
    return sorted(index for index, seen in zip(firsts.values(), answers, strict=True) if not seen)
