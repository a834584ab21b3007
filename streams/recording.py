"""Turning real events into a fixture that names nobody."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Any

from tiecast.errors import InvalidEventError
from tiecast.streams.events import (
    Bookmark,
    Event,
    File,
    Forget,
    Holds,
    Preference,
    decode,
    fields_holding,
    rename_people,
)
from tiecast.streams.identity import Identities
from tiecast.streams.redaction import TextReducer, drop_content, left_out_address

_WORD = re.compile(r"[^\W\d_]+")


def cut(payloads: Iterable[bytes], since: float, until: float) -> tuple[list[Event], set[str]]:
    """The valid events with `since <= time < until` in order, and all who are to be forgotten."""
    events, forgotten = [], set()
    for payload in payloads:
        try:
            event = decode(payload)
        except InvalidEventError:
            continue
        if isinstance(event, Forget):
            forgotten.add(event.user)
        elif since <= event.seconds < until:
            events.append(event)
    return sorted(events, key=attrgetter("seconds")), forgotten


class Anonymiser:
    """Numbers people, ids, pages and files, and reduces text to words that are in nobody's name.

    What the store would not count is left out, so that a fixture reveals no more than it does.
    """

    def __init__(self, identities: Identities, forgotten: Iterable[str]) -> None:
        self._identities = identities
        self._forgotten = set(map(identities.person, forgotten))
        self._numbers: dict[tuple[str, object], int] = {}
        self._given: Counter[str] = Counter()
        self._name_parts: set[str] = set()
        self._reduce = TextReducer(drop_surnames=True, screen=identities.screen)

    def __call__(self, events: list[Event]) -> Iterator[Event]:
        for event in events:
            rename_people(event, self._note)
            for field in fields_holding(type(event), Holds.DISPLAY_NAME):
                self._name_parts.update(_WORD.findall((getattr(event, field) or "").lower()))
        for event in events:
            author = self._person(event.author)
            if author is None:
                continue
            # Titles and tags stay as they are, which only public ones may.
            private = isinstance(event, Bookmark | File | Preference) and not getattr(
                event, "public", False
            )
            if private or self._identities.is_ties_only(author):
                drop_content(event)
            rename_people(event, self._pseudonym)
            self._replace_content(event)
            yield event

    def _note(self, name: str) -> str:
        if not name.startswith("#") and self._identities[name]:  # a hash has no parts
            self._name_parts.update(_WORD.findall(name.partition("@")[0]))
        return name

    def _person(self, name: str) -> str | None:
        person = self._identities[name]
        return None if person in self._forgotten else person

    def _pseudonym(self, name: str) -> str:
        if person := self._person(name):
            return f"person{self._number('person', person)}@example.org"
        return left_out_address(str(self._number("outsider", name)))

    def _number(self, kind: str, original: object) -> int:
        if (kind, original) not in self._numbers:
            self._given[kind] += 1
            self._numbers[kind, original] = self._given[kind]
        return self._numbers[kind, original]

    def _replace_content(self, event: Event) -> None:
        self._reduce(event)
        for holds in Holds:
            for field in fields_holding(type(event), holds):
                if (value := getattr(event, field)) not in (None, ""):
                    setattr(event, field, self._anonymous(holds, field, value))

    def _anonymous(self, holds: Holds, field: str, value: Any) -> Any:
        match holds:
            case Holds.PLAIN | Holds.PERSON:  # people have their pseudonyms by now
                return value
            case Holds.ID:
                number = self._number(field, str(value))
                return number if field == "id" else f"{field}{number}"
            case Holds.LOCATION if isinstance(value, str):
                stem = "https://example.org/page" if "://" in value else "file"
                return f"{stem}{self._number(stem, value)}"
            case Holds.LOCATION:
                return [self._anonymous(holds, field, one) for one in value]
            case Holds.LABEL if isinstance(value, str):
                return " ".join(filter(self._is_nameless, value.split()))
            case Holds.LABEL:
                return list(filter(self._is_nameless, value))
            case Holds.TERMS:
                return {word: n for word, n in value.items() if self._is_nameless(word)} or None
        return None

    def _is_nameless(self, words: str) -> bool:
        return "@" not in words and self._name_parts.isdisjoint(_WORD.findall(words.lower()))
