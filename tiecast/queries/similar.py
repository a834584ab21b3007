"""People with interests like someone's: the mean of two cosines, of keywords and of topics.

The keyword index gives the first for everyone, over the person's strongest terms. For the second,
the catalogue sorts everyone by the order of their strongest topics, and candidates are those next
to the person in that order, or next to where they would be with their first few swapped.
"""

import math
from itertools import islice, permutations

import numpy as np

from tiecast.models.keywords.weights import from_codes, specificity
from tiecast.queries.keywords import MOST_TERMS_ASKED, Scores, dot_products, records_of
from tiecast.queries.results import Match
from tiecast.state.catalogue import Traits, signature, traits_of
from tiecast.state.keywords import index
from tiecast.state.profiles import Profile, read_profiles
from tiecast.state.published import read_alike
from tiecast.state.redis.store import Store

_BY_KEYWORDS = 100
_EVERYONE_UP_TO = 300
_BESIDE_THE_PERSON = 40
_BESIDE_A_VARIANT = 8


def find_similar(store: Store, person: str, profile: Profile) -> list[Match]:
    """For someone with no topics their terms stand in, and with no keywords there is one cosine."""
    mine, by_keywords = traits_of(profile), _keyword_cosines(store, person)
    candidates = _candidates(store, list(mine)) if mine else set()
    if by_keywords:
        candidates |= {other for other, _ in islice(by_keywords.best_first(), _BY_KEYWORDS)}
    others = sorted(candidates - {person})
    cosines = by_keywords.scores_of(others) if by_keywords else {}
    matches = []
    for other, theirs in zip(others, read_profiles(store, others), strict=True):
        if theirs is None:
            continue
        # Topic numbers mean nothing across models, while profiles move to a new one.
        likeness = cosine(mine, traits_of(theirs)) if theirs.model == profile.model else 0
        if likeness := likeness + cosines.get(other, 0):
            shown = {one.keyword for one in theirs.keywords}
            shared = [one.keyword for one in profile.keywords if one.keyword in shown]
            score = likeness / (bool(mine) + bool(by_keywords))
            matches.append(Match(other, round(score, 6), shared=shared))
    return sorted(matches, key=lambda match: -match.score)


def _keyword_cosines(store: Store, person: str) -> Scores | None:
    [record], totals = records_of(store, [person]), index.read_totals(store)
    if record is None or not len(record.entries):
        return None
    ids, weights = record.entries["term"], from_codes(record.entries["weight"])
    specific = specificity(index.read_frequencies(store, ids)["writers"], totals.writers)
    best = np.argsort(-weights * specific, kind="stable")[:MOST_TERMS_ASKED]
    # A norm weighs each term by the root of its specificity, so a product takes the whole of it.
    mine = (weights * specific)[best] / np.sqrt((weights**2 * specific)[best].sum())
    cosines = np.zeros(totals.blocks * index.BLOCK)
    for people, products, _, _ in dot_products(store, ids[best], mine, totals):
        cosines[people] = np.minimum(products, 1)
    return Scores(store, cosines)


def cosine(a: Traits, b: Traits) -> float:
    """
    >>> cosine({"gas": 3, "law": 4}, {"gas": 1})
    0.6
    """
    product = sum(a[trait] * b[trait] for trait in a.keys() & b.keys())
    return product and product / math.hypot(*a.values()) / math.hypot(*b.values())


def _candidates(store: Store, traits: list[int | str]) -> set[str]:
    places = [
        (signature(order), _BESIDE_THE_PERSON if order == traits else _BESIDE_A_VARIANT)
        for order in _variants(traits)
    ]
    return read_alike(store, places, _EVERYONE_UP_TO)


def _variants(traits: list[int | str]) -> list[list[int | str]]:
    """Every order of the first three; and with the second, third or fourth put off by two."""
    orders = [[*first, *traits[3:]] for first in permutations(traits[:3])]
    for at in range(1, min(4, len(traits) - 1)):
        rest = traits[at + 1 :]
        orders.append([*traits[:at], *rest[:2], traits[at], *rest[2:]])
    return orders
