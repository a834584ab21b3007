"""Files: what each user's events said of one, and the record that they add up to.

A file is stored under a hash of its name, which only a public event reveals. Each user's part is
kept so that the record can be worked out again without someone who is forgotten.
"""

import math
from collections.abc import Iterator, Mapping, Sequence

import msgspec
from msgspec.structs import replace
from xxhash import xxh3_128_hexdigest

from tiecast.models.clock import is_ahead
from tiecast.state.people import read_members, slices
from tiecast.state.redis.store import Reader, Store
from tiecast.state.redis.transaction import Transaction

WHOLE = ""  # the field of the record itself; no person has this name


class Content(msgspec.Struct, array_like=True, order=True, frozen=True, gc=False):
    has_body: bool  # an event that gives only the title does not displace the text
    time: float
    digest: int
    title: str
    bag: bytes  # packed term counts


class Personal(msgspec.Struct, array_like=True, order=True, frozen=True, gc=False):
    """A user's latest personal event. Others may have other files of the same name."""

    time: float
    deleted: bool
    bag: bytes = b""  # packed term counts


class FileRecord(msgspec.Struct, array_like=True, omit_defaults=True, frozen=True, gc=False):
    time: float
    hidden: bool  # by the latest event: private or deleted
    name: str = ""
    opened: float | None = None  # when it was last shared or opened in public
    content: Content | None = None
    # When someone who does not count last hid it. Forgetting them must not put it back on show.
    withdrawn: float | None = None
    personal: Personal | None = None  # only in a user's part

    @property
    def is_listed(self) -> bool:
        """Whether apps may be shown the file."""
        withdrawn = self.withdrawn is not None and self.withdrawn >= self.time
        return not (self.hidden or withdrawn)

    @property
    def bag(self) -> bytes | None:
        """What the file counts as for its readers."""
        return None if self.hidden or self.content is None else self.content.bag

    @property
    def title(self) -> str:
        return self.content.title if self.content else ""

    def joined(self, other: "FileRecord | None") -> "FileRecord":
        """Both together. Order and repetition do not matter."""
        if other is None:
            return self
        time, hidden = max((self.time, self.hidden), (other.time, other.hidden))
        personal = max(filter(None, (self.personal, other.personal)), default=None)
        if personal and (personal.time, False) < (time, hidden):
            personal = Personal(personal.time, deleted=True)
        return FileRecord(
            time,
            hidden,
            self.name or other.name,
            _later(self.opened, other.opened),
            max(filter(None, (self.content, other.content)), default=None),
            _later(self.withdrawn, other.withdrawn),
            personal,
        )

    @property
    def kept(self) -> Personal | None:
        """The user's personal copy, unless it has been deleted or made public since."""
        return self.personal if self.personal and not self.personal.deleted else None

    def shared(self) -> "FileRecord":
        """What a user's part adds to the record. To make personal what one shared withdraws it."""
        if self.personal is None:
            return self
        withdrawing = None if self.opened is None else FileRecord(self.personal.time, hidden=True)
        return replace(self, personal=None).joined(withdrawing)

    def backdated(self) -> "FileRecord":
        """With its times in the future put before all others, so that any event replaces it."""
        record, content = self, self.content
        if is_ahead(self.time):
            record = replace(record, time=-math.inf)
        if self.withdrawn is not None and is_ahead(self.withdrawn):
            record = replace(record, withdrawn=-math.inf)
        if content is not None and is_ahead(content.time):
            record = replace(record, content=replace(content, time=-math.inf))
        return record


def personal_part(time: float, bag: bytes | None) -> FileRecord:
    """A user's part that holds only their personal copy, or with no `bag` its deletion."""
    return FileRecord(-math.inf, hidden=True, personal=Personal(time, bag is None, bag or b""))


def withdrawal(time: float | None) -> FileRecord:
    """A record that says only when the file was withdrawn."""
    return FileRecord(-math.inf, hidden=True, withdrawn=time)


def _later(*times: float | None) -> float | None:
    return max((time for time in times if time is not None), default=None)


_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(FileRecord).decode


def file_id(name: str) -> str:
    return xxh3_128_hexdigest(name.encode())


def read_parts(reader: Reader, places: Sequence[tuple[str, str]]) -> list[FileRecord | None]:
    """For each (file id, user) that user's part, or with WHOLE the record itself."""
    key = reader.keys.private("file", "")
    values = reader.read(("HGET", key + file, user) for file, user in places)
    return [_decode(value) if value else None for value in values]


def read_all_parts(reader: Reader, files: Sequence[str]) -> list[dict[str, FileRecord]]:
    """Every user's part of each file id."""
    key = reader.keys.private("file", "")
    return [
        {user.decode(): _decode(part) for user, part in zip(*[iter(flat)] * 2, strict=True) if user}
        for flat in reader.read(("HGETALL", key + file) for file in files)
    ]


def read_file_ids(reader: Reader, users: Sequence[str]) -> list[list[str]]:
    """The ids of the files of each user's events, public or not."""
    key = reader.keys.private("files", "")
    return [
        [one.decode() for one in ids] for ids in reader.read(("SMEMBERS", key + u) for u in users)
    ]


def read_parts_of(reader: Reader, users: Sequence[str]) -> list[tuple[str, str, FileRecord]]:
    """(file id, user, part) for every file of some users."""
    files = zip(users, read_file_ids(reader, users), strict=True)
    places = [(file, user) for user, ids in files for file in sorted(ids)]
    parts = zip(places, read_parts(reader, places), strict=True)
    return [(file, user, part) for (file, user), part in parts if part]


def read_file_records(reader: Reader, names: Sequence[str]) -> list[FileRecord | None]:
    """The record of each named file, or None unless it is public."""
    records = read_parts(reader, [(file_id(name), WHOLE) for name in names])
    return [record if record and record.is_listed else None for record in records]


def scan_files(store: Store) -> Iterator[FileRecord]:
    """Every public file, in an order that repeats."""
    for files in slices(read_members(store, store.keys.private("public-files")), 500):
        records = read_parts(store, [(file, WHOLE) for file in files])
        yield from (record for record in records if record and record.is_listed)


def count_files(store: Store) -> int:
    """How many files are public."""
    return int(store.redis.scard(store.keys.private("public-files")))


def write_parts(
    transaction: Transaction, parts: Mapping[tuple[str, str], FileRecord | None]
) -> None:
    """Store parts and records; None removes one."""
    keys = transaction.keys
    for (file, user), part in parts.items():
        if part is None:
            transaction.write("HDEL", keys.private("file", file), user)
        else:
            transaction.write("HSET", keys.private("file", file), user, _encode(part))
        if user == WHOLE:
            listed = part is not None and part.is_listed
            transaction.write("SADD" if listed else "SREM", keys.private("public-files"), file)
        else:
            transaction.write("SADD" if part else "SREM", keys.private("files", user), file)
