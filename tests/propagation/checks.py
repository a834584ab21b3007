"""Promise 2, checked from outside: the export against a reference made from the events alone."""

import numpy as np
import pytest

from tests.propagation import reference
from tests.propagation.scenario import TERMS, WORDS
from tiecast.state.profiles import read_popular
from tiecast.streams.export import export_people

ROUNDING = 1e-5


def least_distance(shown, exact):
    """The least L1 distance from `exact` of any vector whose top ten is `shown`."""
    ceiling = min(shown.values()) if len(shown) == 10 else 0
    gaps = [abs(score - exact[column]) for column, score in shown.items()]
    gaps += [max(exact[one] - ceiling, 0) for one in range(len(exact)) if one not in shown]
    return sum(gaps)


def dense(weights, names):
    return np.array([weights.get(name, 0) for name in names])


def assert_equals_batch(store, history, weights):
    method, allowed = store.settings.method, store.settings.tolerance + ROUNDING
    people, sent, own, declared = history.people, history.sent, history.own, history.declared
    inferred, popular = reference.infer(
        method, people, sent, own, history.words, weights.topics, history.mailed
    )
    terms, _ = reference.infer(method, people, sent, declared, declared.sum(axis=1), weights.terms)
    lines = list(export_people(store))
    assert [line["person"] for line in lines] == people
    keys = store.redis.scan_iter(store.keys.public("person", "*"), count=10_000)
    assert sorted({key.decode().split(":")[2] for key in keys}) == people
    shown = {one.topic: one.score for one in read_popular(store).interests}
    assert least_distance(shown, popular) <= allowed

    topics = [str(topic) for topic in range(len(WORDS))]
    for row, line in enumerate(lines):
        assert dense(line["own"], topics) == pytest.approx(own[row], abs=ROUNDING)
        assert dense(line["inferred"], topics) == pytest.approx(inferred[row], abs=ROUNDING)
        assert dense(line["inferred_terms"], TERMS) == pytest.approx(terms[row], abs=ROUNDING)
        assert line["declared"] == sorted(TERMS[one] for one in np.flatnonzero(declared[row]))

        profile = line["profile"]
        basis, exact = reference.blended(own[row], history.words[row], inferred[row], popular)
        shown = {one["topic"]: one["score"] for one in profile["interests"]}
        assert least_distance(shown, exact) <= allowed, line["person"]
        assert profile["basis"] == basis or not popular.any()
        shown = {TERMS.index(one["term"]): one["score"] for one in profile["terms"]}
        assert profile.get("declared", False) == bool(line["declared"])
        if line["declared"]:
            assert sorted(TERMS[one] for one in shown) == line["declared"]
        else:
            assert least_distance(shown, terms[row]) <= allowed, line["person"]
