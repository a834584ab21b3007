"""Three reasons to expect that someone wants an item: its words, its holders, and their contacts.

Each reads a bounded part of the catalogue, so a query's cost does not grow with it.
docs/recommend.md has the equations, and how the constants were chosen.
"""

import heapq
import math
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import fmean

from tiecast.models.text.languages import stems_of
from tiecast.state.items import (
    POPULAR,
    ItemDocument,
    Kind,
    holders_key,
    read_first,
    read_scores_of,
    read_sizes,
    seen_key,
    word_key,
)
from tiecast.state.profiles import Profile
from tiecast.state.redis.store import Store
from tiecast.state.tallies import read_fading_day
from tiecast.state.ties import count_contacts, read_contacts

NEWEST_ITEMS = 200  # of anyone's, that count
_NEWEST_HOLDERS = 100
_PEOPLE_WEIGHED, _PEOPLE_USED = 200, 60
_TERMS_WEIGHED, _TERMS_USED, _TERMS_SEARCHED = 120, 40, 20
_PROFILE_IN_ITEMS = 1.0  # the profile's words count as much as this many items
# Items are alike in popularity if they have one holder, two or three, under sixteen, or more.
_BANDS = 2, 4, 16
_WORD = re.compile(r"[^\s,/-]+")

Scores = dict[str, float]


def best(scores: Mapping[str, float], count: int) -> list[str]:
    """Equal scores go by name, so that an answer repeats.

    >>> best({"a": 1, "b": 2, "c": 1}, 2)
    ['b', 'c']
    """
    return [name for _, name in heapq.nlargest(count, zip(scores.values(), scores, strict=True))]


class Words:
    """What someone's items and profile are about: a unit vector, weighted to rare stems."""

    def __init__(
        self, store: Store, profile: Profile, own: Iterable[ItemDocument], sizes: Mapping[Kind, int]
    ) -> None:
        self._store = store
        weights: Scores = defaultdict(float, _profile_terms(profile))
        for item in own:
            for stem, weight in item.terms.items():
                weights[stem] += weight
        stems, total = best(weights, _TERMS_WEIGHED), sum(sizes.values())
        counts = iter(read_sizes(store, (word_key(kind, stem) for stem in stems for kind in sizes)))
        weighted = {
            stem: weights[stem] * math.log(1 + total / (items + 1)) ** 1.5
            for stem in stems
            if (items := sum(next(counts) for _ in sizes))
        }
        self.vector = _unit({stem: weighted[stem] for stem in best(weighted, _TERMS_USED)})

    def search(self, kinds: Collection[Kind], depth: int) -> Scores:
        """Items that stand high under the chief stems. The scores only choose whom to compare."""
        stems = list(self.vector)[:_TERMS_SEARCHED]
        places = [(kind, stem) for stem in stems for kind in kinds]
        lists = read_first(self._store, (word_key(*place) for place in places), depth)
        found: Scores = defaultdict(float)
        for (_, stem), items in zip(places, lists, strict=True):
            for rank, item in enumerate(items):
                found[item] += self.vector[stem] / (rank + 5) ** 0.25
        return found

    def matches(self, item: ItemDocument) -> Scores:
        """Each shared stem's part of the cosine."""
        vector = self.vector
        return {
            stem: weight * vector[stem] for stem, weight in item.terms.items() if stem in vector
        }


def _profile_terms(profile: Profile) -> Scores:
    """All that is known of someone who holds nothing: these are inferred from their contacts."""
    is_popular = profile.basis == "popular"
    lists = (
        [(one.keyword, one.score) for one in profile.keywords],
        [(tag, one.score) for one in profile.tag_topics for tag in one.tags],
        [(one.term, one.score) for one in profile.terms if profile.declared or not is_popular],
    )
    weights: Scores = defaultdict(float)
    for scored in lists:
        some: Scores = defaultdict(float)
        for text, score in scored:
            for stem in stems_of(list(dict.fromkeys([text, *_WORD.findall(text)]))):
                some[stem] += score
        for stem, weight in _unit(some).items():
            weights[stem] += weight * _PROFILE_IN_ITEMS
    return weights


def _unit(weights: Scores) -> Scores:
    length = math.hypot(*weights.values()) or 1
    return {stem: weight / length for stem, weight in weights.items()}


class CoHolders:
    """The items of the people who share most with someone: nearest-neighbour filtering."""

    def __init__(self, store: Store, person: str, own: Mapping[str, ItemDocument]) -> None:
        self._own = own
        self._shared: dict[str, list[str]] = defaultdict(list)
        overlaps: Scores = defaultdict(float)
        seeds = [item for item, document in own.items() if document.holders > 1]
        everyone = read_first(store, map(holders_key, seeds), _NEWEST_HOLDERS)
        for item, holders in zip(seeds, everyone, strict=True):
            rarity = (own[item].holders - 1) ** -0.5
            for other in holders:
                overlaps[other] += rarity
                self._shared[other].append(item)
        overlaps.pop(person, None)
        others = best(overlaps, _PEOPLE_WEIGHED)
        self._weights = {
            other: overlaps[other] / math.sqrt(max(size - len(self._shared[other]), 0) + 3)
            for other, size in zip(others, read_sizes(store, map(seen_key, others)), strict=True)
        }
        nearest = best(self._weights, _PEOPLE_USED)
        lists = read_first(store, map(seen_key, nearest), NEWEST_ITEMS)
        self._items = dict(zip(nearest, map(dict.fromkeys, lists), strict=True))
        self.scores = self._score(read_scores_of(store, POPULAR, set().union(*lists)))

    def link(self, item: str) -> ItemDocument:
        """The rarest of the person's items that the nearest holder of this one shares."""
        nearest = next(other for other, items in self._items.items() if item in items)
        return min(map(self._own.__getitem__, self._shared[nearest]), key=lambda one: one.holders)

    def _score(self, holders: Scores) -> Scores:
        bands = {item: bisect_right(_BANDS, count) for item, count in holders.items()}
        scores: Scores = defaultdict(float)
        for other, items in self._items.items():
            # To share someone's rare items foretells their other rare ones, and so for each band.
            shared = Counter(
                bisect_right(_BANDS, self._own[item].holders - 1) for item in self._shared[other]
            )
            sizes, weight = Counter(map(bands.get, items)), self._weights[other]
            rates = [5 * shared[band] / (sizes[band] + 8) for band in range(len(_BANDS) + 1)]
            for item in items.keys() & bands.keys():
                scores[item] += weight + rates[bands[item]] / holders[item]
        # A popular item gains from every neighbour. That misleads if the person's own are rare.
        usual = fmean([math.log(2), *(math.log(one.holders) for one in self._own.values())])
        scale = 0.11 * math.exp(3.2 * usual)
        return {item: score * (1 + holders[item] / scale) ** -0.6 for item, score in scores.items()}


class Contacts:
    """The items of someone's closest contacts. Reading ties needs more rights than an app has."""

    def __init__(self) -> None:
        self.scores: Scores = defaultdict(float)
        self.counts: Counter[str] = Counter()

    @classmethod
    def read(cls, store: Store, person: str, own: Sequence[str]) -> "Contacts":
        contacts = read_contacts(store, person, read_fading_day(store))
        ties = {other: math.log1p(sum(counts)) for other, counts in contacts.items()}
        closest = best(ties, _PEOPLE_WEIGHED)
        # A tie to someone whom everyone knows says little.
        weights = {
            other: ties[other] / (ties[closest[0]] or 1) / math.sqrt(max(degree, 1))
            for other, degree in zip(closest, count_contacts(store, closest), strict=True)
        }
        sizes = read_sizes(store, map(seen_key, closest))
        used = best({c: weights[c] for c, n in zip(closest, sizes, strict=True) if n}, _PEOPLE_USED)
        lists, found = read_first(store, map(seen_key, used), NEWEST_ITEMS), cls()
        found.counts.update(item for items in lists for item in items)
        # Contacts count for more if they hold what the person holds already.
        trust = 0.17 + 1.2 * sum(item in found.counts for item in own) / (len(own) + 1)
        for other, items in zip(used, lists, strict=True):
            for item in items:
                found.scores[item] += trust * weights[other]
        return found
