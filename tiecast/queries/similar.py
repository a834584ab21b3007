"""People with interests like someone's.

The catalogue sorts everyone by the order of their strongest interests. Candidates are those next
to the person in that order, and next to where the person would be with their first few interests
swapped. The candidates' cosines are exact, but a closer person may be missed.
"""

import math
from itertools import permutations

from tiecast.queries.results import Match
from tiecast.state.catalogue import Traits, signature, traits_of
from tiecast.state.profiles import Profile, read_profiles
from tiecast.state.published import read_alike
from tiecast.state.redis.store import Store

_EVERYONE_UP_TO = 300
_BESIDE_THE_PERSON = 40
_BESIDE_A_VARIANT = 8


def find_similar(store: Store, person: str, profile: Profile) -> list[Match]:
    """By the cosine of the published topics, or of the terms for someone with no topics."""
    if not (mine := traits_of(profile)):
        return []
    others = sorted(_candidates(store, list(mine)) - {person})
    matches = [
        Match(other, round(likeness, 6))
        for other, theirs in zip(others, read_profiles(store, others), strict=True)
        if theirs and theirs.model == profile.model
        if (likeness := cosine(mine, traits_of(theirs)))
    ]
    return sorted(matches, key=lambda match: -match.score)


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
