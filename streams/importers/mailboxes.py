"""The messages, still unparsed, of mbox files, Maildirs, .eml and .emlx files."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tiecast.streams.importers.blocks import format_suffix, split_blocks
from tiecast.streams.importers.source import Source

# What lies beyond is attachments: text comes first in a message.
MAX_MESSAGE_BYTES = 16 << 20

# What follows "From " where a message starts. Many archives leave "From " in a body unescaped, so
# the line must hold a time or be one word, and lead to a header that every message has.
ENVELOPE = re.compile(
    rb"(?:\S{0,320}+ ?|.{0,320}? ((?:\w{3},? +)?(?:\w{1,3} +){2}(?:\d{4} )?\d?\d:\d\d.{0,40}?)"
    rb"|.{0,360}\d\d:\d\d.{0,40}?)\r?\n"
    rb"(?=(?:>?[!-9;-~]++[: ].*+\n(?:[ \t].*+\n)*+){0,40}?"
    rb"(?i:from|date|received|return-path|message-id|delivered-to):)(?=>?[!-9;-~]+:|>From )"
)
_ESCAPED_FROM = re.compile(rb"\n>(>*+From )")
_MAILDIR_DRAFT = re.compile(r"[:;!]2,[A-Z]*D")
_EMLX_LENGTH = re.compile(rb"(\d{1,12}) *\r?\n")


class RawMessage(NamedTuple):
    content: bytes
    folder: str = ""  # in lower case
    filed: str = ""  # when the mailbox took it


def mbox_messages(source: Source) -> Iterator[RawMessage]:
    folder, filed, message = _folder(source), "", bytearray()
    for parts in split_blocks(source.blocks, b"\nFrom ", MAX_MESSAGE_BYTES):
        for part in parts:
            if match := ENVELOPE.match(part, 5 if part.startswith(b"From ") else 0):
                if message:
                    yield RawMessage(_ESCAPED_FROM.sub(rb"\n\1", message), folder, filed)
                filed, message = _date(match), bytearray(part[match.end() :])
            elif part.strip() and len(message) < MAX_MESSAGE_BYTES:
                message += b"\nFrom " + part if message else part
    if message:
        yield RawMessage(_ESCAPED_FROM.sub(rb"\n\1", message), folder, filed)


def one_message(source: Source) -> Iterator[RawMessage]:
    content, filed = source.head(MAX_MESSAGE_BYTES), ""
    if content.startswith(b"From ") and (match := ENVELOPE.match(content, 5)):
        content, filed = content[match.end() :], _date(match)
    elif format_suffix(source.path) == ".emlx" and (match := _EMLX_LENGTH.match(content)):
        content = content[match.end() : match.end() + int(match[1])]
    yield RawMessage(content, _folder(source), filed)


def _date(envelope: re.Match[bytes]) -> str:
    return (envelope[1] or b"").decode("latin-1")


def _folder(source: Source) -> str:
    """The name that a mail program shows for the folder."""
    path = source.path.absolute()
    if path.parent.name in ("cur", "new"):
        if _MAILDIR_DRAFT.search(path.name):
            return "drafts"
        return path.parent.parent.name.lower().rpartition(".")[2]
    if path.name == "mbox" or format_suffix(path) == ".emlx":  # Apple Mail's Junk.mbox/mbox
        return next((up.stem.lower() for up in path.parents if up.suffix == ".mbox"), "")
    if format_suffix(path) == ".eml":
        return path.parent.name.lower()
    return path.name.lower().partition(".")[0]
