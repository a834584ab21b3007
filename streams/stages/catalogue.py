"""The stage that keeps the indexes behind `who`, `similar`, `recommend` and the search box."""

from collections import Counter, OrderedDict
from collections.abc import Iterator, Sequence
from typing import TypeVar

from tiecast.state.catalogue import (
    ALIKE,
    MILLION,
    NAMES,
    Ledger,
    Listing,
    read_listed,
    relist,
    signature,
    tag_subject,
    term_subject,
    topic_subject,
    traits_of,
    who_key,
)
from tiecast.state.changes import Changes
from tiecast.state.people import read_people
from tiecast.state.profiles import Profile, read_profiles
from tiecast.streams.stages.catalogue_items import Shelf
from tiecast.streams.stages.follower import Follower

Trait = TypeVar("Trait", int, str)

_INFERRED = 0.3  # what an inferred interest counts, beside one that was written or declared
# Someone is listed under their first interests of each kind, and under any other with this score.
_ALWAYS, _LEAST_SCORE = 2, 0.03
_PER_TRANSACTION = 400


class Catalogue(Follower):
    name = "catalogue"
    reads_own_interests = False

    def rebuild(self) -> None:
        self._shelf = Shelf(self.store, self.model)
        self._waiting: dict[Ledger, OrderedDict[str, None]] = {
            "people": OrderedDict.fromkeys(read_listed(self.store, "people")),
            "items": OrderedDict.fromkeys(read_listed(self.store, "items")),
        }
        self._queue(read_people(self.store), self._shelf.load())

    def absorb(self, changes: Changes) -> None:
        self._queue(changes.profiles, self._shelf.absorb(changes))

    def work(self) -> bool:
        for ledger, waiting in self._waiting.items():
            count = min(len(waiting), _PER_TRANSACTION)
            if names := [waiting.popitem(last=False)[0] for _ in range(count)]:
                listings = (
                    self._people(names) if ledger == "people" else self._shelf.listings(names)
                )
                transaction = self.transaction()
                relist(transaction, ledger, listings)
                transaction.commit()
        return any(self._waiting.values())

    def _queue(self, people: list[str], items: list[str]) -> None:
        self._waiting["people"].update(dict.fromkeys(people))
        self._waiting["items"].update(dict.fromkeys(items))

    def _people(self, people: Sequence[str]) -> dict[str, Listing]:
        return {
            person: _listing(person, profile) if profile else []
            for person, profile in zip(people, read_profiles(self.store, people), strict=True)
        }


def _listing(person: str, profile: Profile) -> Listing:
    listing = [(NAMES, person, 0)]
    if traits := traits_of(profile):
        listing.append((ALIKE, f"{signature(traits)}:{person}", 0))
        listing += [
            (who_key(subject), person, round(score * MILLION))
            for subject, score in _subjects(profile)
        ]
    return listing


def _subjects(profile: Profile) -> Iterator[tuple[str, float]]:
    """What to list someone under. Those who wrote of a subject come before those who know them."""
    terms = [(one.term, one.score) for one in profile.terms]
    if getattr(profile, "declared", False):
        yield from ((term_subject(term), score) for term, score in terms)
    elif terms:
        yield from ((term_subject(term), score) for term, score in _chief(terms, _INFERRED))
    if profile.basis == "popular":
        return
    weight = 1 if profile.basis == "own" else _INFERRED
    topics = [(one.topic, one.score) for one in profile.interests]
    if profile.own_parts:
        parts = zip(topics, profile.own_parts, strict=True)
        topics = [(topic, score - own + own / _INFERRED) for (topic, score), own in parts]
    for topic, score in _chief(topics, weight):
        yield topic_subject(profile.model, topic), score
    if profile.tag_topics:
        tags: Counter[str] = Counter()
        for one in profile.tag_topics:
            tags.update(dict.fromkeys(one.tags, one.score))
        weight = _INFERRED if profile.basis == "inferred" else 1
        yield from ((tag_subject(tag), score) for tag, score in _chief(tags.most_common(), weight))


def _chief(scores: Sequence[tuple[Trait, float]], weight: float) -> list[tuple[Trait, float]]:
    least = _LEAST_SCORE / weight
    kept = [*scores[:_ALWAYS], *(pair for pair in scores[_ALWAYS:] if pair[1] >= least)]
    return [(trait, score * weight) for trait, score in kept]
