"""Reading the documents behind keywords: messages, public bookmarks and files, confirmations."""

from collections.abc import Mapping, Sequence, Set
from typing import Literal, NamedTuple

from xxhash import xxh3_64_intdigest

from tiecast.models.keywords.documents import CONFIRMATION, MESSAGE, REPLY, SAVED
from tiecast.state.files import (
    WHOLE,
    FileRecord,
    file_id,
    read_all_parts,
    read_parts,
    read_parts_of,
)
from tiecast.state.messages import read_messages
from tiecast.state.posts import read_posts_of
from tiecast.state.preferences import read_preferences
from tiecast.state.redis.store import Store

Source = Literal["messages", "bookmarks", "files", "confirmed"]
MOST_SAVED = 512  # of a person's bookmarks, and of their files


class Found(NamedTuple):
    """A document. Sorting in reverse puts the latest first."""

    time: float
    digest: int
    kind: int
    public: bool
    recipients: Sequence[str]
    body: bytes | str  # a packed bag, or plain text
    subject: bytes = b""


def read_source(
    store: Store, source: Source, wanted: Mapping[str, float], window: int, lists: Set[str]
) -> list[list[Found]]:
    """Each person's documents, latest first; of messages, those from the time given on."""
    people = list(wanted)
    if source == "messages":
        return [
            [
                Found(
                    *(one.time, one.digest, REPLY if one.reply else MESSAGE, one.public),
                    one.recipients
                    if lists.isdisjoint(one.recipients)
                    else [name for name in one.recipients if name not in lists],
                    *(one.bag, one.subject),
                )
                for one in messages
            ]
            for messages in read_messages(store, wanted.items(), window)
        ]
    if source == "confirmed":
        return [
            [Found(0, 0, CONFIRMATION, True, (), interest) for interest in one.confirmed]
            for one in read_preferences(store, people)
        ]
    saved = _files(store, people) if source == "files" else _bookmarks(store, people)
    return [sorted(some, key=lambda one: one[:2], reverse=True)[:MOST_SAVED] for some in saved]


def read_file_users(store: Store, names: Sequence[str]) -> list[tuple[str, Found | None]]:
    """Each user of each named file, with what it now counts as for them."""
    files = list(map(file_id, names))
    records = read_parts(store, [(file, WHOLE) for file in files])
    return [
        (user, _file(record, part))
        for record, parts in zip(records, read_all_parts(store, files), strict=True)
        for user, part in parts.items()
    ]


def _bookmarks(store: Store, users: Sequence[str]) -> list[list[Found]]:
    return [
        [Found(post.time, post.digest, SAVED, True, (), post.content) for post in posts]
        for posts in read_posts_of(store, users)
    ]


def _files(store: Store, users: Sequence[str]) -> list[list[Found]]:
    parts = read_parts_of(store, users)
    files = list({file for file, _, _ in parts})
    records = dict(zip(files, read_parts(store, [(file, WHOLE) for file in files]), strict=True))
    found: dict[str, list[Found]] = {user: [] for user in users}
    for file, user, part in parts:
        if document := _file(records[file], part):
            found[user].append(document)
    return list(found.values())


def _file(record: FileRecord | None, part: FileRecord) -> Found | None:
    if record is None or not record.is_listed or record.bag is None or part.opened is None:
        return None
    digest = xxh3_64_intdigest(record.name.encode() + record.bag)
    return Found(part.opened, digest, SAVED, True, (), record.bag)
