"""Public pages, files and threads for a person, or for a topic."""

import math
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime
from itertools import islice

import msgspec
from redis.exceptions import NoPermissionError

from tiecast.errors import InputError, InvalidEventError
from tiecast.models.clock import SECONDS_PER_DAY
from tiecast.models.privacy.interests import covers
from tiecast.queries.item_signals import NEWEST_ITEMS, CoHolders, Contacts, Scores, Words, best
from tiecast.queries.lookups import read_topics
from tiecast.queries.ranked import DEEPENING, best_first, cut
from tiecast.queries.results import Reason, Recommendation, Recommendations, Signal
from tiecast.state.items import (
    KINDS,
    POPULAR,
    Item,
    ItemDocument,
    Kind,
    item_id,
    item_name,
    newest_key,
    read_documents,
    read_first,
    read_newest,
    read_scores_of,
    read_sizes,
    seen_key,
    topic_items_key,
    unwanted_key,
)
from tiecast.state.preferences import read_preferences
from tiecast.state.profiles import Profile
from tiecast.state.redis.store import Store
from tiecast.streams.events import epoch_seconds

_DEPTH = 100  # candidates from each signal, at first
_NEWEST_SINCE, _NEWEST_THREADS = 1_000, 300  # candidates whatever their words
_TOPIC_WEIGHT = 0.2  # of a topic's match, against the cosine of the words
_THREAD_HALF_WEIGHT_SECONDS = 30 * SECONDS_PER_DAY
_WORDS_IN_A_REASON = 3
_LEAST_REASON = 0.05
_decode_item = msgspec.json.Decoder(Item).decode


def recommend_items(
    scope: "Scope", profile: Profile, wanted: slice, *, use_ties: bool
) -> Recommendations:
    found = Recommendations()
    if scope.kinds:
        found += cut(Recommender(scope, profile, use_ties).ranked(), wanted)
    if not found:
        found.cause = scope.why_empty(wanted.start)
    return found


def items_of_topic(store: Store, model: str, topic: int, wanted: slice) -> list[Recommendation]:
    scores = dict(cut(_by_topics(store, model, {topic: 1.0}), wanted))
    topics = read_topics(store, model, range(topic, topic + 1))
    reasons = [Reason("topic", 1.0, f"in the topic {one.label}") for one in topics]
    return [
        _recommendation(document, scores[item], topic, reasons)
        for item, document in read_documents(store, scores).items()
    ]


class Scope:
    """Which items may be recommended to someone."""

    def __init__(
        self,
        store: Store,
        person: str,
        since: float | str | datetime | None,
        kind: Kind | None,
        exclude: Iterable[str],
    ) -> None:
        if kind is not None and kind not in KINDS:
            raise InputError(f"the kind must be one of {', '.join(KINDS)}")
        self.store, self.person, self._kind = store, person, kind
        self.since = _seconds(since)
        sizes = zip(KINDS, read_sizes(store, map(newest_key, KINDS)), strict=True)
        self.sizes = {one: size for one, size in sizes if size}
        self.kinds = [one for one in self.sizes if kind in (None, one)]
        self._excluded = {item_id(item_name(k, address)) for address in exclude for k in self.kinds}
        self._hidden: tuple[str, ...] = ()
        with suppress(NoPermissionError):
            self._hidden = read_preferences(store, [person])[0].hidden

    def documents(self, items: Collection[str]) -> dict[str, ItemDocument]:
        """Of those items that are allowed, and not about a hidden interest."""
        return {
            item: one
            for item, one in read_documents(self.store, self.allowed(items)).items()
            if one.time >= self.since
            and not (self._hidden and covers(self._hidden, " ".join(one.words)))
        }

    def allowed(self, items: Collection[str]) -> set[str]:
        store, left = self.store, set(items) - self._excluded
        if self.since > -math.inf or len(self.kinds) < len(self.sizes):
            times = [read_scores_of(store, newest_key(kind), left) for kind in self.kinds]
            left = {item for some in times for item, at in some.items() if at + 1 > self.since}
        for key in seen_key(self.person), unwanted_key(self.person):
            left -= read_scores_of(store, key, left).keys()
        return left

    def why_empty(self, offset: int) -> str:
        if not self.sizes:
            return (
                "The catalogue has no items. It lists only public bookmarks, public files and the "
                "threads of public lists; `--public` marks them so in an import."
            )
        if not self.kinds:
            return f"The catalogue has no {self._kind}s, only {'s and '.join(self.sizes)}s."
        if not read_newest(self.store, self.kinds, self.since - 1, 1):
            newest = read_newest(self.store, self.kinds, -math.inf, 1)
            last = max((one.time for one in read_documents(self.store, newest).values()), default=0)
            return f"No item is that new; the newest is of {datetime.fromtimestamp(last, UTC):%F}."
        if offset:
            return "The offset is past the last recommendation."
        return "This person already holds, has turned down or left out every item that would do."


class Recommender:
    def __init__(self, scope: Scope, profile: Profile, use_ties: bool) -> None:
        store, person = scope.store, scope.person
        self._store, self._profile, self._scope = store, profile, scope
        [held] = read_first(store, [seen_key(person)], NEWEST_ITEMS)
        unwanted = read_scores_of(store, unwanted_key(person), held)
        own = read_documents(store, [item for item in held if item not in unwanted])
        self._words = Words(store, profile, own.values(), scope.sizes)
        self._holders = CoHolders(store, person, own)
        self._contacts = Contacts()
        if use_ties:
            with suppress(NoPermissionError):
                self._contacts = Contacts.read(store, person, list(own))
        # The holders' signal grows with what someone holds, and the words must keep pace.
        self._content_weight = 0.03 * math.sqrt(len(own) + 0.02)
        interests = profile.interests if profile.basis != "popular" else []
        self._interests = {one.topic: one for one in interests}

    def ranked(self) -> Iterator[Recommendation]:
        """What there is evidence for or, if there is none, what is popular."""
        items = self._deepening(self._candidates, self._weigh)
        if (first := next(items, None)) is None:
            yield from self._deepening(self._popular, self._weigh_popular)
        else:
            yield first
            yield from items

    def _deepening(self, find: "Find", weigh: "Weigh") -> Iterator[Recommendation]:
        """A deeper search only adds to the end, so every page is cut from the same list."""
        scope, depth, ceiling = self._scope, _DEPTH, math.inf
        tried: set[str] = set()
        while new := find(depth) - tried:
            tried |= new
            documents = scope.documents(new)
            parts = {item: weigh(item, one) for item, one in documents.items()}
            scores = self._aged({item: sum(one.values()) for item, one in parts.items()}, documents)
            for item in best(scores, len(scores)):
                if scores[item] > 0:
                    ceiling = min(ceiling, scores[item])
                    yield self._explained(item, documents[item], ceiling, parts[item])
            depth *= DEEPENING

    def _candidates(self, depth: int) -> set[str]:
        store, scope = self._store, self._scope
        signals = (
            self._holders.scores,
            self._contacts.scores,
            self._words.search(scope.kinds, depth),
        )
        allowed = scope.allowed(set().union(*signals))
        found = {
            item
            for scores in signals
            for item in best({one: scores[one] for one in allowed & scores.keys()}, depth)
        }
        topics = {topic: one.score for topic, one in self._interests.items()}
        found.update(dict(islice(_by_topics(store, self._profile.model, topics), depth // 4)))
        # The lists by word put the most held first, and would bury what is new.
        if depth == _DEPTH and scope.since > -math.inf:
            found.update(read_newest(store, scope.kinds, scope.since - 1, _NEWEST_SINCE))
        elif depth == _DEPTH and "thread" in scope.kinds:
            found.update(read_newest(store, ["thread"], -math.inf, _NEWEST_THREADS))
        return found

    def _popular(self, depth: int) -> set[str]:
        store, scope = self._store, self._scope
        [popular] = read_first(store, [POPULAR], depth)
        return {*popular, *read_newest(store, scope.kinds, scope.since - 1, depth)}

    def _weigh(self, item: str, document: ItemDocument) -> dict[Signal, float]:
        """Each signal's part of the score."""
        cosine = sum(self._words.matches(document).values())
        topical = _TOPIC_WEIGHT * sum(self._topic_matches(document).values())
        likeness = cosine + topical
        content = self._content_weight * document.holders**0.75 / (likeness or 1) ** 0.1
        parts: dict[Signal, float] = {
            "holders": self._holders.scores.get(item, 0),
            "contacts": self._contacts.scores.get(item, 0) * document.holders**0.4,
            "words": content * cosine,
            "topic": content * topical,
        }
        return {signal: part * (likeness + 0.17) ** 0.4 for signal, part in parts.items()}

    def _weigh_popular(self, item: str, document: ItemDocument) -> dict[Signal, float]:
        return {"popular": document.holders}

    def _aged(self, scores: Scores, documents: Mapping[str, ItemDocument]) -> Scores:
        """A page or a file stays useful, but a discussion goes stale."""
        threads = {item: one.time for item, one in documents.items() if one.kind == "thread"}
        # Ages count from the newest thread, so that an archive reads like a live list.
        newest = min(max(threads.values(), default=0), time.time())
        for item, last in threads.items():
            scores[item] /= 1 + abs(newest - last) / _THREAD_HALF_WEIGHT_SECONDS
        return scores

    def _topic_matches(self, document: ItemDocument) -> dict[int, float]:
        """While the model changes, a profile and an item may number different topics."""
        shares = document.topics if document.model == self._profile.model else {}
        return {
            t: share * self._interests[t].score
            for t, share in shares.items()
            if t in self._interests
        }

    def _explained(
        self, item: str, document: ItemDocument, score: float, parts: Mapping[Signal, float]
    ) -> Recommendation:
        topics = self._topic_matches(document) or document.topics
        topic = max(topics, key=topics.__getitem__, default=None)
        least = _LEAST_REASON * sum(parts.values())
        told = sorted((one for one in parts.items() if one[1] >= least), key=lambda one: -one[1])
        total = sum(part for _, part in told)
        reasons = [
            Reason(signal, round(part / total, 3), self._wording(signal, item, document, topic))
            for signal, part in told
        ]
        return _recommendation(document, score, topic, reasons)

    def _wording(self, signal: Signal, item: str, document: ItemDocument, topic: int | None) -> str:
        verb = {"page": "bookmarked", "file": "opened", "thread": "joined"}[document.kind]
        if signal == "words":
            spelled = dict(zip(document.terms, document.words, strict=True))
            stems = best(self._words.matches(document), _WORDS_IN_A_REASON)
            return f"about {', '.join(map(spelled.__getitem__, stems))}"
        if signal == "topic":
            return f"in the topic {self._interests[topic or 0].label}"
        if signal == "holders":
            link = self._holders.link(item)
            return f"{verb} by people who share “{link.title or link.address}”"
        if signal == "contacts":
            count = self._contacts.counts[item]
            return f"{verb} by {'a contact' if count == 1 else f'{count} contacts'}"
        return (
            f"{verb} by {'one person' if document.holders == 1 else f'{document.holders} people'}"
        )


Find = Callable[[int], set[str]]
Weigh = Callable[[str, ItemDocument], dict[Signal, float]]


def _by_topics(
    store: Store, model: str, topics: Mapping[int, float]
) -> Iterator[tuple[str, float]]:
    """By the sum, over topics, of the interest times the item's score."""
    weights = {topic_items_key(model, topic): weight for topic, weight in topics.items()}
    for member, score, _ in best_first(store, weights):
        item = _decode_item(member)
        yield item_id(item_name(item.kind, item.address)), score


def _recommendation(
    item: ItemDocument, score: float, topic: int | None, reasons: list[Reason]
) -> Recommendation:
    shown = item.kind, item.address, item.title, float(f"{score:.4g}")
    return Recommendation(*shown, topic, item.time, item.holders, reasons)


def _seconds(since: float | str | datetime | None) -> float:
    """Read as an event's time is."""
    if since is None:
        return -math.inf
    try:
        return epoch_seconds(since.isoformat() if isinstance(since, date) else since)
    except InvalidEventError:
        raise InputError("`since` must be a date, such as 2024-03-01, or epoch seconds") from None
