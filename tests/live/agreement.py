"""Whether a store that workers filled agrees with a replay under the same model."""

import pytest

from tiecast.state.tallies import read_counts
from tiecast.streams.export import export

_ROUNDING = 1e-3  # of ten published scores


def assert_agreement(live, replayed):
    """Return the number of people, and the largest L1 distance between their published scores."""
    counts = read_counts(live), read_counts(replayed)
    assert counts[0]["applied"] == counts[1]["applied"], counts
    for what in "ties", "topics", "tag-topics":
        for ours, theirs in zip(export(live, what), export(replayed, what), strict=True):
            assert ours == theirs, (what, ours, theirs)
    distances = []
    for ours, theirs in zip(export(live, "people"), export(replayed, "people"), strict=True):
        person = ours["person"]
        for field in "person", "own", "declared":
            assert ours[field] == theirs[field], (person, field)
        for field in "inferred", "inferred_terms":
            assert ours[field] == theirs[field] or ours[field] == pytest.approx(theirs[field])
        assert ours["profile"]["model"] == theirs["profile"]["model"], person
        distances.append(_distance(ours["profile"], theirs["profile"]))
        assert distances[-1] <= live.settings.tolerance + _ROUNDING, (person, distances[-1])
    return len(distances), max(distances)


def _distance(ours, theirs):
    """Over the topics that both name, since near ties may give different top tens."""
    a, b = ({one["topic"]: one["score"] for one in p["interests"]} for p in (ours, theirs))
    assert a.keys() & b.keys() or a == b
    return sum(abs(a[topic] - b[topic]) for topic in a.keys() & b.keys())
