"""Files: a public one counts once for each person who shared or opened it."""

import math
from collections import defaultdict
from collections.abc import Mapping

from xxhash import xxh3_64_intdigest

from tiecast.models.text.lexicon import Document
from tiecast.state.files import (
    WHOLE,
    Content,
    FileRecord,
    file_id,
    personal_part,
    read_all_parts,
    read_file_ids,
    read_parts,
    read_parts_of,
    withdrawal,
    write_parts,
)
from tiecast.streams.events import File
from tiecast.streams.ingest.merge import Merge, is_withdrawal

Parts = Mapping[str, FileRecord]


def merge_files(merge: Merge, events: list[tuple[File, int]]) -> None:
    incoming = _incoming_parts(merge, [event for event, _ in events])
    places = list(incoming | dict.fromkeys((file, WHOLE) for file, _ in incoming))
    before: dict[str, dict[str, FileRecord]] = defaultdict(dict)
    for (file, user), old in zip(places, read_parts(merge.transaction, places), strict=True):
        if old is not None:
            before[file][user] = old
    after: dict[str, dict[str, FileRecord]] = {}
    for (file, user), part in incoming.items():
        if file not in after:
            after[file] = {who: old.backdated() for who, old in before[file].items()}
        _join(after[file], user, part)
    # A change of content or visibility moves every reader, not only this batch's.
    moved = [
        file
        for file, parts in before.items()
        if WHOLE in parts and parts[WHOLE].bag != after[file][WHOLE].bag
    ]
    for file, everyone in zip(moved, read_all_parts(merge.transaction, moved), strict=True):
        before[file] = everyone | before[file]
        after[file] = everyone | after[file]
    for file, parts in after.items():
        _replace(merge, file, before[file], parts)


def erase_files(merge: Merge, person: str) -> None:
    """Take a person's part out of each file, and work out its record from the other parts."""
    [files] = read_file_ids(merge.transaction, [person])
    records = read_parts(merge.transaction, [(file, WHOLE) for file in files])
    everyone = read_all_parts(merge.transaction, files)
    for file, record, parts in zip(files, records, everyone, strict=True):
        gone = parts.pop(person, None)
        if record is None or gone is None:
            continue  # read across another commit, so this one will conflict
        gone = gone.backdated().shared()
        hid = gone.hidden and gone.time > -math.inf
        whole = withdrawal(record.withdrawn).joined(withdrawal(gone.time) if hid else None)
        for part in parts.values():
            whole = whole.joined(part.backdated().shared())
        _replace(merge, file, parts | {WHOLE: record}, parts | {WHOLE: whole})
        write_parts(merge.transaction, {(file, person): None})
        if not parts and whole.withdrawn is None:
            write_parts(merge.transaction, {(file, WHOLE): None})


def move_files(merge: Merge, alias: str, person: str) -> None:
    """Join an alias's part of each file to the person's."""
    transaction = merge.transaction
    moved = read_parts_of(transaction, [alias])
    files = [file for file, _, _ in moved]
    records = read_parts(transaction, [(file, WHOLE) for file in files])
    everyone = read_all_parts(transaction, files)
    for (file, _, part), record, parts in zip(moved, records, everyone, strict=True):
        if record is not None:
            parts.pop(alias, None)
            before, after = parts | {WHOLE: record}, parts | {WHOLE: record}
            _join(after, person, part)
            _replace(merge, file, before, after)
        write_parts(transaction, {(file, alias): None})


def _join(parts: dict[str, FileRecord], user: str, part: FileRecord) -> None:
    """Add to a user's part, and so to the file's record."""
    parts[user] = part.joined(parts.get(user))
    parts[WHOLE] = parts[user].shared().joined(parts.get(WHOLE))


def _replace(merge: Merge, file: str, before: Parts, after: Parts) -> None:
    old, new = before.get(WHOLE), after[WHOLE]
    if old is not None:
        merge.sums.enter_file(old, before.items(), -1)
    merge.sums.enter_file(new, after.items())
    changed = {(file, user): part for user, part in after.items() if part != before.get(user)}
    write_parts(merge.transaction, changed)
    if changed and new.name:
        merge.changes.files.append(new.name)


def _incoming_parts(merge: Merge, events: list[File]) -> dict[tuple[str, str], FileRecord]:
    """By (file id, user), and by (file id, WHOLE) for a withdrawal by someone who is left out."""
    users = [merge.author(event) for event in events]
    counted = [
        bool(user) and not is_withdrawal(one) for user, one in zip(users, events, strict=True)
    ]
    described = {
        at: Document(event.title, event.text, event.terms)
        for at, event in enumerate(events)
        if counted[at] and (event.title or event.text or event.terms)
    }
    private = [not events[at].public for at in described]
    packed = merge.read(list(described.values()), private) if described else []
    bags = dict(zip(described, packed, strict=True))
    incoming: dict[tuple[str, str], FileRecord] = {}
    for at, (event, user) in enumerate(zip(events, users, strict=True)):
        time, name = event.seconds, event.file
        if event.personal and not event.public:
            if not user:
                continue
            part = personal_part(time, bags.get(at))
        elif event.deleted or not event.public:
            part = FileRecord(time, hidden=True) if user else withdrawal(time)
        elif user:
            content = _content(event, bags[at]) if at in bags else None
            part = FileRecord(time, False, name, time, content)
        else:
            continue
        place = file_id(name), user or WHOLE
        incoming[place] = part.joined(incoming.get(place))
    return incoming


def _content(event: File, bag: bytes) -> Content:
    title = event.title or ""
    has_body = bool(event.text or event.terms)
    return Content(has_body, event.seconds, xxh3_64_intdigest(title.encode() + bag), title, bag)
