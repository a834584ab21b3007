"""Mail from mbox files, Maildirs and .eml files."""

import re
import sys
from collections.abc import Iterator

from fast_mail_parser import ParseError, parse_email
from xxhash import xxh3_64_intdigest, xxh3_128_hexdigest

from tiecast.models.text.markup import without_markup
from tiecast.streams.events import MAX_NAME_LENGTH
from tiecast.streams.importers.blocks import split_blocks
from tiecast.streams.importers.mail_headers import Headers, message_id
from tiecast.streams.importers.source import Fields, Records, Source, filled

# What lies beyond is attachments: text comes first in a message.
MAX_MESSAGE_BYTES = 16 << 20

# What follows "From " where a message starts. Many archives leave "From " in a body unescaped.
ENVELOPE = re.compile(rb"(?:-? ?|\S+ (?:at \S+ )?(.{0,40}\d\d:\d\d.{0,40}?))\r?\n(?=>?[!-9;-~]+:)")
_ESCAPED_FROM = re.compile(rb"\n>(>*From )")
# Scripts and list archives send UTF-8 as ASCII, the default, which the parser reads as Latin-1.
_ASCII_PART = re.compile(
    rb'(\ncontent-type: *text/\w++)(?:;\s*charset="?us-ascii"?|;?(?=\r?\n(?![ \t])))', re.IGNORECASE
)
_MAILDIR_DRAFT = re.compile(r"[:;!]2,[A-Z]*D")


class MailReader:
    """Reads any number of mailboxes, and ties replies on lists to the authors whom they answer.

    One message must give the same event from every mailbox, or it would count twice. So what only
    some copies reveal, blind copies and the author answered, goes into events of its own.
    """

    def __init__(self) -> None:
        self._lists: set[str] = set()
        self._authors: dict[int, str] = {}
        self._early_replies: dict[int, list[tuple[Fields, list[str]]]] = {}

    def mbox(self, source: Source) -> Records:
        folder = source.path.name.lower().partition(".")[0]
        for number, (envelope, raw) in enumerate(_split_mbox(source.blocks), 1):
            for event in self._events(source, number, raw, envelope, folder):
                yield number, event

    def message(self, source: Source) -> Records:
        raw, envelope, folder = source.head(MAX_MESSAGE_BYTES), b"", ""
        if raw.startswith(b"From ") and (match := ENVELOPE.match(raw, 5)):
            raw, envelope = raw[match.end() :], match[1]
        if source.path.parent.name in ("cur", "new"):
            folder = source.path.parent.parent.name.lower().rpartition(".")[2]
            folder = "drafts" if _MAILDIR_DRAFT.search(source.path.name) else folder
        for event in self._events(source, 1, raw, envelope, folder):
            yield 1, event

    def _events(
        self, source: Source, place: int, raw: bytes, envelope: bytes | None, folder: str
    ) -> Iterator[Fields]:
        try:
            headers, text = _parse(raw, folder)
        except ParseError:
            source.summary.skip(source.at(place), "a damaged message")
            return
        lists = headers.lists()
        sender = headers.sender(lists)
        if (reason := headers.reason_to_skip()) or not sender:
            source.summary.skip(source.at(place), reason or "no sender's address")
            return

        self._lists.update(lists)
        addressed = headers.people("to", "cc")
        recipients = [person for person in addressed if person not in self._lists]
        discussion = bool(lists) or len(recipients) < len(addressed)
        bulk = headers.is_bulk(sender, discussion=discussion)
        chat = "chat" in headers.labels
        if chat and not recipients and source.user:
            recipients = [source.user]
        time = headers.time((envelope or b"").decode("latin-1"))
        subject, text = headers["subject"], source.shortened(place, text)
        identity = message_id(headers["message-id"])
        if not 0 < len(identity) <= MAX_NAME_LENGTH:
            identity = xxh3_128_hexdigest(repr((identity, time, sender, subject, text)).encode())

        stamp = {"time": time or source.undated(place), "id": identity}
        message = {"type": "chat" if chat else "email", **stamp, "sender": sender}
        content = filled(subject=subject, text=text, bulk=bulk or None)
        yield {**message, "recipients": recipients, **content}
        if bulk:
            source.summary.note(
                source.at(place), "marked bulk: spam, newsletters or automatic mail"
            )
            return
        if blind := [person for person in headers.people("bcc") if person not in addressed]:
            yield {**message, "recipients": blind}
        yield from self._ties_to(identity, sender)
        if (discussion or not addressed) and (parent := headers.parent()):
            yield from self._tie_from(parent, {"type": "tie", **stamp, "user": sender}, recipients)

    def _tie_from(self, parent: str, tie: Fields, recipients: list[str]) -> Iterator[Fields]:
        key = xxh3_64_intdigest(parent.encode())
        if author := self._authors.get(key):
            yield from _completed(tie, recipients, author)
        else:
            self._early_replies.setdefault(key, []).append((tie, recipients))

    def _ties_to(self, identity: str, author: str) -> Iterator[Fields]:
        key = xxh3_64_intdigest(identity.encode())
        self._authors[key] = sys.intern(author)
        for tie, recipients in self._early_replies.pop(key, ()):
            yield from _completed(tie, recipients, author)


def _completed(tie: Fields, recipients: list[str], author: str) -> Iterator[Fields]:
    if author != tie["user"] and author not in recipients:
        yield {**tie, "other": author}


def _parse(raw: bytes, folder: str) -> tuple[Headers, str]:
    mail = parse_email(raw, mode="lazy")
    headers = Headers(mail.headers, folder)
    if not raw.isascii():
        typed = b"\n" + raw if headers["content-type"] else b"\nContent-Type: text/plain\n" + raw
        relabelled, parts = _ASCII_PART.subn(rb"\1; charset=utf-8", typed)
        mail = parse_email(relabelled[1:], mode="lazy") if parts else mail
    text = "\n".join(mail.text_plain)
    if not text or text.isspace():
        text = without_markup("\n".join(mail.text_html), message=True)
    return headers, text.replace("\r\n", "\n")


def _split_mbox(blocks: Iterator[bytes]) -> Iterator[tuple[bytes | None, bytes]]:
    """Each message, after the date on its "From " line."""
    envelope, message = None, bytearray()
    for parts in split_blocks(blocks, b"\nFrom ", MAX_MESSAGE_BYTES):
        for part in parts:
            if match := ENVELOPE.match(part, 5 if part.startswith(b"From ") else 0):
                if message:
                    yield envelope, _ESCAPED_FROM.sub(rb"\n\1", message)
                envelope, message = match[1], bytearray(part[match.end() :])
            elif part.strip() and len(message) < MAX_MESSAGE_BYTES:
                message += b"\nFrom " + part if message else part
    if message:
        yield envelope, _ESCAPED_FROM.sub(rb"\n\1", message)
