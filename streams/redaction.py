"""Taking running text and names out of an event before it leaves the machine."""

import threading
from collections.abc import Callable

from tiecast.streams.events import Bookmark, Event, File, Message, ProfileEvent, Tie
from tiecast.streams.identity import keyed_name


def rename_people(event: Event, rename: Callable[[str], str]) -> None:
    if isinstance(event, Message):
        event.sender = rename(event.sender)
        event.recipients = sorted(set(map(rename, event.recipients)))
        return
    event.user = rename(event.user)
    if isinstance(event, Tie):
        event.other = rename(event.other)
    elif isinstance(event, ProfileEvent) and event.manager:
        event.manager = rename(event.manager)


def left_out_address(tag: str) -> str:
    """An address that every store leaves out, unless it keeps automatic senders of any domain."""
    return f"noreply+{tag}@hidden.invalid"


class TextReducer:
    """Replaces a decoded event's text by word counts. Titles and tags stay: apps show them.

    >>> from tiecast.streams.events import Email
    >>> mail = Email(0, sender="ann", recipients=[], subject="Gas", text="The gas pipelines")
    >>> TextReducer()(mail)
    >>> mail.subject, mail.text, mail.terms
    (None, None, {'gas': 2, 'pipelines': 1})
    """

    def __init__(self) -> None:
        from tiecast.models.text.lexicon import Document, Lexicon

        self._document, self._lexicon = Document, Lexicon()
        self._lock = threading.Lock()

    def __call__(self, event: Event) -> None:
        subject = event.subject if isinstance(event, Message) else None
        if not isinstance(event, Message | Bookmark | File) or not (subject or event.text):
            return
        document = self._document(subject, event.text, event.terms, isinstance(event, Message))
        with self._lock:
            event.terms = dict(sorted(self._lexicon.read([document]).counts(0).items()))
        event.text = None
        if isinstance(event, Message):
            event.subject = None


class NameHasher:
    """Replaces a decoded event's people, and its id, by keyed hashes.

    A worker cannot tell a hashed robot or outsider, so those who are `left_out` get an address
    that it can.

    >>> tie = Tie(0, user="ann", other="robot")
    >>> NameHasher("example", left_out=lambda name: name == "robot")(tie)
    >>> tie.user == keyed_name("ann", "example"), tie.other.endswith("@hidden.invalid")
    (True, True)
    """

    def __init__(self, secret: str, left_out: Callable[[str], bool]) -> None:
        self._secret, self._left_out = secret, left_out

    def __call__(self, event: Event) -> None:
        if event.id not in (None, ""):  # a Message-ID often holds its sender's name
            event.id = keyed_name(str(event.id), self._secret)
        rename_people(event, self._hide)

    def _hide(self, name: str) -> str:
        hidden = keyed_name(name, self._secret)
        return left_out_address(hidden[1:]) if self._left_out(name) else hidden
