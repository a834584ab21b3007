"""The client for apps. Lookups load no numerical library; the queries that need one import it."""

import os
from collections.abc import Iterable
from contextlib import nullcontext
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Self

from tiecast.models.names import normalise_person
from tiecast.queries import lookups, outline, recommend, subjects, who
from tiecast.queries.controls import Controls
from tiecast.queries.errors import NotAllowedError, NotFoundError, RebuildingError, needing
from tiecast.queries.ranked import cut, page
from tiecast.queries.results import (
    EgoNetwork,
    Explanation,
    Lookup,
    Match,
    RankedText,
    Recommendation,
    Recommendations,
    Tie,
    Topic,
)
from tiecast.queries.subscription import Subscription
from tiecast.settings import Settings
from tiecast.state import published
from tiecast.state.items import Kind
from tiecast.state.model_keys import read_model
from tiecast.state.redis.keys import DEFAULT_NAMESPACE
from tiecast.state.redis.store import Store
from tiecast.streams.events import Role
from tiecast.streams.identity import keyed_name, require_secret, stored_name

if TYPE_CHECKING:
    from tiecast.queries.communities import CommunityClient
    from tiecast.queries.keywords import Question
    from tiecast.queries.neighbourhood import Neighbourhood
    from tiecast.queries.tags import TagClient
    from tiecast.queries.texts import Interpreter
    from tiecast.streams.kafka.producer import Producer

MAX_DRAWN_TIES = 50


class Client(Controls):
    """Reads one store. Threads may share a client, and it connects at the first question.

    With no `url`, it finds the Redis, namespace and secret that the commands would use. `person`
    and `people` give None for a stranger; the other queries raise NotFoundError.
    """

    def __init__(
        self,
        url: str | None = None,
        namespace: str | None = None,
        secret: str | None = None,
        *,
        producer: "Producer | None" = None,
    ) -> None:
        if url is None:
            settings = Settings.load({"namespace": namespace, "secret": secret})
            url, namespace, secret = settings.redis_url(), settings.namespace, settings.secret
        self.url, self.namespace = url, namespace or DEFAULT_NAMESPACE
        self.producer = producer
        self._secret = secret
        self._store = Store(url, self.namespace)
        self._interpreter: Interpreter | None = None

    @cached_property
    def store(self) -> Store:
        self._store.refresh()
        if self._store.settings.secret_check:
            self._secret = self._secret or os.environ.get("TIECAST_SECRET")
        require_secret(self._store, self._secret)
        return self._store

    @cached_property
    def tags(self) -> "TagClient":
        from tiecast.queries.tags import TagClient

        return TagClient(self.store, self.stored_name)

    @cached_property
    def communities(self) -> "CommunityClient":
        from tiecast.queries.communities import CommunityClient

        return CommunityClient(self.store)

    def key_name(self, name: str) -> str:
        """A name as it stands in keys, unless it is an alias: normalised, and hashed if need be."""
        secret = self._secret if self.store.settings.secret_check else None
        return keyed_name(normalise_person(name), secret)

    def stored_name(self, name: str) -> str:
        """The name under which someone appears in results."""
        return stored_name(self.store, name, self._secret)

    def person(self, name: str, *, min_quality: float | None = None) -> Lookup | None:
        """Someone's profile. Below `min_quality` it is the popular one, with `fallback` set."""
        profile = self._find(name)[1]
        doubtful = lookups.is_doubtful(profile, min_quality)
        return self._popular(fallback=True) if doubtful else profile

    def people(
        self, names: Iterable[str], *, min_quality: float | None = None
    ) -> list[Lookup | None]:
        """As `person`, for many at once and in their order."""
        if not (keyed := list(map(self.key_name, lookups.several(names)))):
            return []
        return lookups.gated(published.get_profiles(self.store, keyed), min_quality)

    def popular(self) -> Lookup:
        """The profile to use for a stranger."""
        return self._popular(fallback=False)

    def names(self, prefix: str = "", *, limit: int = 10, offset: int = 0) -> list[str]:
        """The stored names that start with a prefix, in order."""
        return published.read_names(self.store, prefix.strip().lower(), page(limit, offset))

    def topic(self, topic: int, model: str | None = None) -> Topic:
        """A topic of the current model, or of the one that a profile names."""
        model = model or self.popular().model
        for found in lookups.read_topics(self.store, model, range(topic, topic + 1)):
            return found
        raise NotFoundError(f"not found: topic {topic}")

    def topics(self, *, hidden: bool = False, limit: int = 100, offset: int = 0) -> list[Topic]:
        """In the order of their numbers. Those that an operator hid are listed only on request."""
        wanted, model = page(limit, offset), self.popular().model
        topics = lookups.all_topics(self.store, model)
        return cut((one for one in topics if hidden or not one.hidden), wanted)

    def ties(self, person: str, *, limit: int = 10, offset: int = 0) -> list[Tie]:
        """Someone's contacts, strongest first. Raises NotAllowedError under the app ACL."""
        from tiecast.queries.ties import find_ties

        return find_ties(self.store, self._known(person)[0], page(limit, offset))

    def network(self, person: str, *, limit: int = 20) -> EgoNetwork:
        """Someone's strongest ties, and the ties among those contacts."""
        from tiecast.queries.ties import find_links

        ties = self.ties(person, limit=min(limit, MAX_DRAWN_TIES))
        return EgoNetwork(ties, find_links(self.store, [tie.person for tie in ties]))

    def why(
        self, person: str, about: int | str | None = None, *, limit: int = 10, offset: int = 0
    ) -> Explanation:
        """Where an interest comes from: a topic, a term, words, or by default the strongest.

        Words that are among the person's keywords are explained by their `evidence`. Others may
        lead to a topic of theirs that lists them.
        """
        wanted = page(limit, offset)
        name, profile = self._known(person)
        subject = outline.strongest_subject(profile) if about is None else about
        if isinstance(subject, str):
            words = subject.strip()
            if (named := outline.named_subject(profile, words)) is not None:
                subject = named
            elif evidence := self._question(words).evidence_of(name):
                return Explanation(
                    person=name,
                    label=words,
                    own=1,
                    popular=0,
                    others=0,
                    named=True,
                    evidence=evidence,
                )
            else:
                topics = self._reader().topics_of(words)
                theirs = (one.topic for one in profile.interests if one.topic in topics)
                subject = next(theirs, words.lower())
        if isinstance(subject, int):
            found = outline.outline_topic(name, profile, self.topic(subject, profile.model))
        else:
            found = outline.outline_term(name, profile, subject)
        from tiecast.queries.why import trace

        try:
            with self._neighbourhood.mirror(profile.model) as mirror:
                return trace(mirror, found, wanted)
        except (NotAllowedError, RebuildingError):
            return found

    def who(
        self,
        about: int | str,
        *,
        near: str | None = None,
        since: float | str | datetime | None = None,
        role: Role | None = None,
        domain: str | None = None,
        among: Iterable[str] | None = None,
        limit: int = 10,
        offset: int = 0,
    ) -> list[Match]:
        """Who is interested in a topic, a word, a phrase or a whole message, with the evidence.

        With `near`, each score is divided by the distance from that person. `since` admits only
        words used from that day on.
        """
        wanted = page(limit, offset)
        people = None if among is None else self._stored_names(lookups.several(among))
        scope = who.Scope(self.store, role, domain, people)
        if isinstance(about, int):
            kinds = subjects.of_topic(self.store, self.topic(about), since)
        else:
            kinds = subjects.of_words(self.store, self._reader(), about, since)
        around = nullcontext() if near is None else self._neighbourhood.reach(self._known(near)[0])
        with around as reach:
            return who.find_people(kinds, scope, reach, wanted)

    def topics_of(self, words: str) -> list[Topic]:
        """The few topics that list some of the words, the closest first."""
        reader = self._reader()
        return lookups.read_topics(self.store, reader.model.version, reader.topics_of(words))

    def similar(self, person: str, *, limit: int = 10, offset: int = 0) -> list[Match]:
        """People with like keywords and topics; the score is a mean of cosines."""
        from tiecast.queries.similar import find_similar

        return find_similar(self.store, *self._known(person))[page(limit, offset)]

    def recommend(
        self,
        person: str,
        *,
        since: float | str | datetime | None = None,
        kind: Kind | None = None,
        exclude: Iterable[str] = (),
        use_ties: bool = True,
        limit: int = 10,
        offset: int = 0,
    ) -> Recommendations:
        """Public pages, files and threads that someone has not seen, each with its reasons.

        `exclude` takes addresses. What their contacts hold counts too, unless `use_ties` is false
        or the Redis user may not read ties. An empty answer has a `cause`.
        """
        wanted, (name, profile) = page(limit, offset), self._known(person)
        scope = recommend.Scope(self.store, name, since, kind, lookups.several(exclude))
        return recommend.recommend_items(scope, profile, wanted, use_ties=use_ties)

    def items(self, topic: int, *, limit: int = 10, offset: int = 0) -> list[Recommendation]:
        """The public pages, files and threads of a topic."""
        model = self.topic(topic).model
        return recommend.items_of_topic(self.store, model, topic, page(limit, offset))

    def rank(
        self, person: str | None, texts: Iterable[str], *, fold: bool = False, use_ties: bool = True
    ) -> list[RankedText]:
        """The caller's own candidates, best for this person first. The texts are not stored.

        A stranger, or None, gets them by what is popular. `fold` keeps the best of near-copies.
        Contacts' keywords count too, unless `use_ties` is false or ties may not be read.
        """
        from tiecast.queries.rank import fold_copies, rank_texts

        name, profile = (None, None) if person is None else self._find(person)
        known = (name, profile) if profile else (None, self.popular())
        reader, listed = self._reader(), lookups.several(texts)
        ranked = rank_texts(self.store, reader, *known, listed, use_ties=use_ties)
        return fold_copies(reader, ranked) if fold else ranked

    def changes(self, people: Iterable[str] | None = None) -> Subscription:
        """Hear, from now on, whose profiles are republished or withdrawn."""
        wanted = None if people is None else set(map(self.stored_name, lookups.several(people)))
        return Subscription(self.store, wanted)

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def _neighbourhood(self) -> "Neighbourhood":
        from tiecast.queries.neighbourhood import Neighbourhood

        return Neighbourhood(self.store)

    def _reader(self) -> "Interpreter":
        from tiecast.queries.texts import Interpreter

        reader = self._interpreter
        with needing("the topic model"):
            model = read_model(self.store, reader.model if reader else None)
        if reader is None or reader.model is not model:
            reader = self._interpreter = Interpreter(model)
        return reader

    def _question(self, words: str) -> "Question":
        from tiecast.queries.keywords import Question

        return Question(self.store, self._reader().read([words]))

    def _stored_names(self, names: list[str]) -> set[str]:
        return set(published.resolve_aliases(self.store, list(map(self.key_name, names))))

    def _popular(self, *, fallback: bool) -> Lookup:
        return lookups.as_popular(published.get_popular(self.store), fallback)

    def _find(self, name: str) -> tuple[str, Lookup | None]:
        """An alias has no profile of its own, so only a miss needs the alias table."""
        store, person = self.store, self.key_name(name)
        document = published.get_profile(store, person)
        if document is None and (aliased := self.stored_name(name)) != person:
            person, document = aliased, published.get_profile(store, aliased)
        return person, lookups.decode_lookup(document) if document else None

    def _known(self, name: str) -> tuple[str, Lookup]:
        person, profile = self._find(name)
        if profile is None:
            raise NotFoundError(f"not found: {name}")
        return person, profile
