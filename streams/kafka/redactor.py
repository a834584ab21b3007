"""Taking running text and names out of an event before it leaves the machine."""

import threading
from collections.abc import Collection

from tiecast.streams.events import Bookmark, Event, File, Message, Profile, Tie
from tiecast.streams.identity import is_left_out, keyed_name


class Redactor:
    """With `terms`, text becomes word counts. With `secret`, people and ids become keyed hashes.

    Titles, tags, URLs and file names stay: apps show them.

    >>> from tiecast.streams.events import Email
    >>> mail = Email(0, sender="ann", recipients=[], subject="Gas", text="The gas pipelines")
    >>> mail = Redactor(terms=True, secret="example").redact(mail)
    >>> mail.sender[0], mail.subject, mail.text, mail.terms
    ('#', None, None, {'gas': 2, 'pipelines': 1})
    """

    def __init__(
        self, *, terms: bool, secret: str | None, member_domains: Collection[str] = ()
    ) -> None:
        self._secret, self._member_domains = secret, member_domains
        self._lock = threading.Lock()
        self._lexicon = None
        if terms:
            from tiecast.models.text.lexicon import Lexicon

            self._lexicon = Lexicon()

    def redact(self, event: Event) -> Event:
        """Change a decoded event in place, and return it."""
        if isinstance(event, Message | Bookmark | File):
            self._reduce_text(event)
        if self._secret:
            self._hash_names(event)
        return event

    def _reduce_text(self, event: Message | Bookmark | File) -> None:
        subject = event.subject if isinstance(event, Message) else None
        if self._lexicon is None or not (subject or event.text):
            return
        from tiecast.models.text.lexicon import Document

        document = Document(subject, event.text, event.terms, isinstance(event, Message))
        with self._lock:
            event.terms = dict(sorted(self._lexicon.read([document]).counts(0).items()))
        event.text = None
        if isinstance(event, Message):
            event.subject = None

    def _hash_names(self, event: Event) -> None:
        if event.id is not None:  # a Message-ID often holds its sender's name
            event.id = keyed_name(str(event.id), self._secret)
        if isinstance(event, Message):
            event.sender = self._hide(event.sender)
            event.recipients = sorted(map(self._hide, event.recipients))
            return
        event.user = self._hide(event.user)
        if isinstance(event, Tie):
            event.other = self._hide(event.other)
        elif isinstance(event, Profile) and event.manager:
            event.manager = self._hide(event.manager)

    def _hide(self, name: str) -> str:
        """A worker cannot tell a hashed robot or outsider, so they get an address that it can."""
        hidden = keyed_name(name, self._secret)
        if is_left_out(name, self._member_domains, keep_automatic=False):
            return f"noreply+{hidden[1:]}@hidden.invalid"
        return hidden
