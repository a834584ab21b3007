"""Taking running text and names out of an event before it leaves the machine."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from tiecast.streams.events import Event, Holds, Message, Preference, fields_holding, rename_people
from tiecast.streams.identity import keyed_name

if TYPE_CHECKING:
    from tiecast.models.privacy.screen import Screen


def left_out_address(tag: str) -> str:
    """An address that every store leaves out, unless it keeps automatic senders of any domain."""
    return f"noreply+{tag}@hidden.invalid"


def drop_content(event: Event) -> None:
    for field in fields_holding(type(event), Holds.TEXT, Holds.TERMS, Holds.LABEL):
        setattr(event, field, None)


class TextReducer:
    """Replaces a decoded event's text by word counts. Titles and tags stay: apps show them.

    With a `screen`, private text also loses what a store would not take from it.

    >>> from tiecast.streams.events import Email
    >>> mail = Email(0, sender="ann", recipients=[], subject="Gas", text="The gas pipelines")
    >>> TextReducer()(mail)
    >>> mail.subject, mail.text, mail.terms
    (None, None, {'gas': 2, 'pipelines': 1})
    """

    def __init__(self, *, drop_surnames: bool = False, screen: "Screen | None" = None) -> None:
        from tiecast.models.text.lexicon import Document, Lexicon

        self._document, self._lexicon = Document, Lexicon()
        self._drop_surnames, self._screen = drop_surnames, screen
        self._lock = threading.Lock()

    def __call__(self, event: Event) -> None:
        texts = {name: getattr(event, name) for name in fields_holding(type(event), Holds.TEXT)}
        if not texts:
            return
        [field] = fields_holding(type(event), Holds.TERMS)
        terms = getattr(event, field)
        if not any(texts.values()) and not (terms and self._screen):
            return
        for name in texts:
            setattr(event, name, None)
        subject = texts.pop("subject", None)
        body = "\n".join(filter(None, texts.values()))
        documents = [self._document(subject, body, terms, isinstance(event, Message))]
        with self._lock:
            bags = self._lexicon.read(documents)
            if self._screen:
                bags = self._screen.clean(bags, [not getattr(event, "public", False)], documents)
            if self._drop_surnames:
                bags = bags.without_surnames()
            setattr(event, field, bags.counts(0))


class NameHasher:
    """Replaces a decoded event's people, and its ids, by keyed hashes. Display names go.

    A worker cannot tell a hashed robot or outsider, so those who are `left_out` get an address
    that it can. Nor can it match a pattern, so the content of the `ties_only` goes here.

    >>> from tiecast.streams.events import Tie
    >>> tie = Tie(0, user="ann", other="robot")
    >>> NameHasher("example", left_out=lambda name: name == "robot")(tie)
    >>> tie.user == keyed_name("ann", "example"), tie.other.endswith("@hidden.invalid")
    (True, True)
    """

    def __init__(
        self,
        secret: str,
        left_out: Callable[[str], bool],
        ties_only: Callable[[str], bool] | None = None,
    ) -> None:
        self._secret, self._left_out, self._ties_only = secret, left_out, ties_only

    def __call__(self, event: Event) -> None:
        if self._ties_only and not isinstance(event, Preference) and self._ties_only(event.author):
            drop_content(event)
        for field in fields_holding(type(event), Holds.ID):
            if (value := getattr(event, field)) not in (None, ""):
                setattr(event, field, keyed_name(str(value), self._secret))
        for field in fields_holding(type(event), Holds.DISPLAY_NAME):
            setattr(event, field, None)
        rename_people(event, self._hide)

    def _hide(self, name: str) -> str:
        hidden = keyed_name(name, self._secret)
        return left_out_address(hidden[1:]) if self._left_out(name) else hidden
