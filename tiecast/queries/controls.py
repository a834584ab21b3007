"""The client's calls on people themselves: their names, their own say, and what is stored."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec

from tiecast.errors import InputError
from tiecast.models.names import normalise_person
from tiecast.queries.aliases import AliasSuggestion, suggest_aliases
from tiecast.queries.errors import NotFoundError, needing
from tiecast.queries.lookups import several
from tiecast.queries.ranked import page
from tiecast.queries.results import Topic
from tiecast.state.display_names import read_display_names, search_people
from tiecast.state.preferences import Preferences, read_preferences
from tiecast.state.redis.store import Store
from tiecast.streams.events import Preference, decode, encode
from tiecast.streams.identity import Identities

if TYPE_CHECKING:
    from tiecast.streams.kafka.producer import Producer

_WORDS_FOR_A_TOPIC = 6
_CHOICES = set(Preference.__struct_fields__) - {"time", "id", "user"}


class NamedPerson(msgspec.Struct, frozen=True):
    person: str
    name: str | None


class Controls(ABC):
    """A person's choice is a `preference` event.

    With a `producer` it goes to Kafka, and a worker applies it. Otherwise it is applied here, which
    needs a worker's rights in Redis, and the call returns when the answers obey it.
    """

    producer: "Producer | None" = None
    _secret: str | None

    @cached_property
    @abstractmethod
    def store(self) -> Store: ...

    @abstractmethod
    def stored_name(self, name: str) -> str: ...

    @abstractmethod
    def topic(self, topic: int, model: str | None = None) -> Topic: ...

    def search_people(self, text: str, *, limit: int = 10, offset: int = 0) -> list[NamedPerson]:
        """By the start of any words of an address or a display name, best first."""
        wanted = page(limit, offset)
        found = search_people(self.store, text, exact=self.stored_name(text))
        return [NamedPerson(*one) for one in found[wanted]]

    def display_names(self, people: Iterable[str]) -> list[str | None]:
        """For people as results name them, in their order."""
        return read_display_names(self.store, several(people))

    def suggest_aliases(self) -> list[AliasSuggestion]:
        """Identities that look like one person's. Nothing is merged."""
        with needing("the list of people"):
            return suggest_aliases(self.store)

    def hide(self, person: str, *interests: str | int) -> None:
        """Keep words, or a topic given by its number, out of a profile and from spreading."""
        self.prefer(person, hide=interests)

    def confirm(self, person: str, *interests: str | int) -> None:
        self.prefer(person, confirm=interests)

    def reset(self, person: str, *interests: str | int) -> None:
        """Take back `hide` or `confirm`, for interests as `preferences` lists them."""
        self.prefer(person, reset=interests)

    def dismiss(self, person: str, *addresses: str) -> None:
        """Keep items out of someone's recommendations."""
        self.prefer(person, dismiss=addresses)

    def restore(self, person: str, *addresses: str) -> None:
        self.prefer(person, restore=addresses)

    def set_findable(self, person: str, findable: bool) -> None:
        """Whether `who` and `similar` may name someone."""
        self.prefer(person, findable=findable)

    def volunteer(self, person: str, volunteer: bool = True) -> None:
        """In an opt-in store, let someone's content be read. Withdrawing erases what was."""
        self.prefer(person, volunteer=volunteer)

    def prefer(self, person: str, **choices: Any) -> None:
        """Several choices at once, named as the fields of a `preference` event."""
        if unknown := choices.keys() - _CHOICES:
            raise TypeError(f"a preference has no field {min(unknown)!r}")
        for field in choices.keys() & {"hide", "confirm", "reset"}:
            choices[field] = list(map(self._as_words, several(choices[field])))
        store = self.store
        # A hashed store's Kafka should not learn the name either.
        user = self.stored_name(person) if store.settings.secret_check else person
        payload = encode({"type": "preference", "time": time.time(), "user": user, **choices})
        decode(payload)
        if self.producer:
            self.producer.deliver([payload])
            return
        from tiecast.streams.ingest.stage import Fetch, Ingest
        from tiecast.streams.replay import settle

        with needing("or change people's preferences; give the client a producer"):
            identities = Identities(store, self._secret)
            if cause := identities.cause(normalise_person(person)):
                raise InputError(f"the store keeps nothing of {person} ({cause})")
            Ingest(store, identities).apply([Fetch("client", [1], [payload])])
            settle(store)

    def preferences(self, person: str) -> Preferences:
        with needing("people's preferences"):
            return read_preferences(self.store, [self.stored_name(person)])[0]

    def personal_data(self, person: str) -> dict[str, Any]:
        """All that the store holds of someone, ready for JSON. It is for their eyes only."""
        from tiecast.streams.personal_data import personal_data

        with needing("what is stored about people"):
            found = personal_data(self.store, Identities(self.store, self._secret), person)
        if found is None:
            raise NotFoundError(f"not found: {person}")
        return found

    def _as_words(self, interest: str | int) -> str:
        """A topic's number means nothing to the next model, but its words do."""
        if isinstance(interest, str):
            return interest
        return ", ".join(self.topic(interest).keywords[:_WORDS_FOR_A_TOPIC])
