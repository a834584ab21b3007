"""People's own say. The latest event decides each interest, each item and each switch."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, TypeVar

import msgspec

from tiecast.state.people import slices
from tiecast.state.redis.store import Reader
from tiecast.state.redis.transaction import Transaction

MOST_CHOICES = 10_000  # of each kind, for one person; the oldest go

# An event's time and what it chose. At equal times the greater wins, which is the more private.
Choice = tuple[float, int]
RESET, CONFIRMED, HIDDEN = range(3)
Switch = Literal["unlisted", "opted_out"]
Key = TypeVar("Key", bound=str)


class Preferences(msgspec.Struct, frozen=True, gc=False):
    """Interests are words, which models/privacy/interests.py matches with topics and terms."""

    hidden: tuple[str, ...] = ()
    confirmed: tuple[str, ...] = ()
    dismissed: tuple[str, ...] = ()  # addresses of items
    findable: bool = True  # by `who` and `similar`
    volunteer: bool = False


class Choices(msgspec.Struct, array_like=True):
    """What is stored: each choice with its time, those that were taken back included."""

    interests: dict[str, Choice] = {}
    items: dict[str, Choice] = {}
    switches: dict[Switch, Choice] = {}

    def joined(self, *others: "Choices") -> "Choices":
        """All together. Order and repetition do not matter."""
        every = self, *others
        return Choices(
            _latest(one.interests for one in every),
            _latest(one.items for one in every),
            _latest(one.switches for one in every),
        )

    @property
    def preferences(self) -> Preferences:
        def chosen(choices: Mapping[str, Choice], wanted: int) -> tuple[str, ...]:
            return tuple(name for name, (_, value) in choices.items() if value == wanted)

        return Preferences(
            hidden=chosen(self.interests, HIDDEN),
            confirmed=chosen(self.interests, CONFIRMED),
            dismissed=chosen(self.items, HIDDEN),
            findable=not self.switches.get("unlisted", (0, False))[1],
            volunteer=not self.switches.get("opted_out", (0, True))[1],
        )


def _latest(choices: Iterable[Mapping[Key, Choice]]) -> dict[Key, Choice]:
    by_time = sorted((choice, key) for some in choices for key, choice in some.items())
    newest_last = sorted({key: (choice, key) for choice, key in by_time}.values())
    return dict(sorted((key, choice) for choice, key in newest_last[-MOST_CHOICES:]))


_NONE = Preferences()
_encode = msgspec.msgpack.Encoder().encode
_decoder = msgspec.msgpack.Decoder(Choices)


def _decode(value: bytes) -> Choices:
    """Damaged choices must not stop the stages. Their owner is unlisted until they choose again."""
    try:
        return _decoder.decode(value)
    except msgspec.DecodeError:
        return Choices(switches={"unlisted": (float("-inf"), 1)})


def read_preferences(reader: Reader, people: Sequence[str]) -> list[Preferences]:
    """One for each person, with the defaults for those who have said nothing."""
    return [_decode(one).preferences if one else _NONE for one in _read(reader, people)]


def scan_preferences(reader: Reader) -> dict[str, Preferences]:
    """Of everyone who has said anything."""
    return {person: choices.preferences for person, choices in scan_choices(reader).items()}


def scan_choices(reader: Reader) -> dict[str, Choices]:
    [flat] = reader.read([("HGETALL", reader.keys.private("preferences"))])
    pairs = sorted(zip(flat[::2], flat[1::2], strict=True))
    return {person.decode(): _decode(value) for person, value in pairs}


def read_choices(reader: Reader, people: Sequence[str]) -> list[Choices]:
    return [_decode(value) if value else Choices() for value in _read(reader, people)]


def write_choices(transaction: Transaction, choices: Mapping[str, Choices]) -> None:
    key = transaction.keys.private("preferences")
    transaction.writes += [("HSET", key, person, _encode(one)) for person, one in choices.items()]


def erase_choices(transaction: Transaction, person: str) -> None:
    transaction.write("HDEL", transaction.keys.private("preferences"), person)


def _read(reader: Reader, people: Sequence[str]) -> list[bytes]:
    key = reader.keys.private("preferences")
    replies = reader.read(("HMGET", key, *some) for some in slices(people, 100))
    return [value for reply in replies for value in reply]
