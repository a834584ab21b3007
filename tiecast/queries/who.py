"""Who is interested in something: joining the kinds of evidence, filters and nearness."""

import heapq
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Protocol, get_args

from msgspec.structs import replace

from tiecast.errors import InputError
from tiecast.queries.errors import needing
from tiecast.queries.ranked import MAX_RESULTS, best_first, cut, summed, weighted
from tiecast.queries.results import Evidence, Match
from tiecast.state.catalogue import who_key
from tiecast.state.declarations import read_declarations
from tiecast.state.profiles import read_profiles
from tiecast.state.published import read_scores
from tiecast.state.redis.store import Store
from tiecast.streams.events import Role

if TYPE_CHECKING:
    from tiecast.queries.neighbourhood import Reach

Found = tuple[str, float]

_CHECKED_AT_ONCE = 100
# With `near`, a score is divided by the distance, and by this for anyone further away.
_FURTHEST = 12.0


class Matches(Protocol):
    """The people whom one kind of evidence finds."""

    def best_first(self) -> Iterator[Found]: ...

    def scores_of(self, people: Sequence[str]) -> dict[str, float]: ...

    def evidence(self, people: Sequence[str]) -> list[list[Evidence]]: ...


class ListMatches:
    """People from the catalogue's lists, by a weighted sum. Each list's `share` is its weight."""

    def __init__(self, store: Store, subjects: Mapping[str, Evidence]) -> None:
        self._store = store
        self._subjects = {who_key(subject): one for subject, one in subjects.items()}

    def best_first(self) -> Iterator[Found]:
        weights = {key: one.share for key, one in self._subjects.items()}
        return ((one.decode(), score) for one, score, _ in best_first(self._store, weights))

    def scores_of(self, people: Sequence[str]) -> dict[str, float]:
        return {person.decode(): round(score, 6) for person, score in summed(self._parts(people))}

    def evidence(self, people: Sequence[str]) -> list[list[Evidence]]:
        parts, found = self._parts(people), []
        for person, profile in zip(people, read_profiles(self._store, people), strict=True):
            scores = [part.get(person.encode(), 0) for part in parts]
            declared = bool(profile and profile.declared)
            is_silent = bool(profile and profile.basis == "inferred")
            evidence = [
                replace(
                    one,
                    share=round(score / sum(scores), 3),
                    declared=declared and one.topic is None,
                    inferred=not declared if one.topic is None else is_silent,
                )
                for one, score in zip(self._subjects.values(), scores, strict=True)
                if score
            ]
            found.append(sorted(evidence, key=lambda one: -one.share))
        return found

    def _parts(self, people: Sequence[str]) -> list[dict[bytes, float]]:
        return [
            weighted(read_scores(self._store, key, people), one.share)
            for key, one in self._subjects.items()
        ]


@dataclass(frozen=True)
class Scope:
    """Whom an answer may name. `among` has stored names."""

    store: Store
    role: Role | None = None
    domain: str | None = None
    among: Collection[str] | None = None

    def __post_init__(self) -> None:
        if self.role not in (None, *get_args(Role)):
            raise InputError(f"a role is one of {', '.join(get_args(Role))}")
        if self.domain is not None and self.store.settings.secret_check:
            raise InputError("this store's names are hashed, so it knows no domains")
        if len(self.among or ()) > MAX_RESULTS:
            raise InputError(f"give at most {MAX_RESULTS:,} people to choose among")

    def admitted(self, found: Iterable[Found]) -> Iterator[Found]:
        if self.domain is not None:
            domain = self.domain.strip().lower().lstrip("@.")
            found = (one for one in found if one[0].endswith((f"@{domain}", f".{domain}")))
        remaining = iter(found)
        if self.role is None:
            yield from remaining
        while some := list(islice(remaining, _CHECKED_AT_ONCE)):
            with needing("roles"):
                said = read_declarations(self.store, [person for person, _ in some])
            yield from (
                one for one, theirs in zip(some, said, strict=True) if theirs.role == self.role
            )


def find_people(
    kinds: Sequence[Matches], scope: Scope, reach: "Reach | None", wanted: slice
) -> list[Match]:
    """Each person scores the most that any kind of evidence gives them."""
    if scope.among is None:
        found = _best_first(kinds)
    else:
        found = iter(sorted(_scores_of(kinds, list(scope.among)).items(), key=_by_score))
    found = scope.admitted(found)
    chosen = cut(found, wanted) if reach is None else _nearer_first(found, reach, wanted)
    people = [person for person, _ in chosen]
    evidence = zip(*(kind.evidence(people) for kind in kinds), strict=True)
    matches = [
        Match(person, score, evidence=[one for some in theirs for one in some])
        for (person, score), theirs in zip(chosen, evidence, strict=False)
    ]
    return matches if reach is None else [_with_route(match, reach) for match in matches]


def _best_first(kinds: Sequence[Matches]) -> Iterator[Found]:
    given = set()
    merged = heapq.merge(*(kind.best_first() for kind in kinds), key=lambda one: -one[1])
    for person, score in merged:
        if person not in given:
            given.add(person)
            yield person, score


def _scores_of(kinds: Sequence[Matches], people: Sequence[str]) -> dict[str, float]:
    every = (found for kind in kinds for found in kind.scores_of(people).items())
    return dict(sorted(every, key=lambda one: one[1]))


def _by_score(found: Found) -> tuple[float, str]:
    return -found[1], found[0]


def _nearer_first(found: Iterator[Found], reach: "Reach", wanted: slice) -> list[Found]:
    """By score / distance. No distance is below 1, so the reading can stop at a low score."""
    weighed: list[Found] = []
    leading: list[float] = []
    for person, score in found:
        if len(leading) == wanted.stop and score < leading[0]:
            break
        if person != reach.person:
            weighed.append((person, round(score / min(reach.distance(person), _FURTHEST), 6)))
            push = heapq.heappush if len(leading) < wanted.stop else heapq.heappushpop
            push(leading, weighed[-1][1])
    return sorted(weighed, key=_by_score)[wanted]


def _with_route(match: Match, reach: "Reach") -> Match:
    distance = reach.distance(match.person)
    if distance == float("inf"):
        return match
    return replace(match, distance=distance, path=reach.path(match.person))
