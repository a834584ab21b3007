"""Files: a public one counts once for each person who shared or opened it."""

from collections import defaultdict
from collections.abc import Mapping

from xxhash import xxh3_64_intdigest

from tiecast.models.text.lexicon import Document
from tiecast.state.files import (
    WHOLE,
    Content,
    FileRecord,
    file_id,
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
    stored = dict(zip(incoming, read_parts(merge.transaction, list(incoming)), strict=True))
    before: dict[str, dict[str, FileRecord]] = defaultdict(dict)
    after: dict[str, dict[str, FileRecord]] = defaultdict(dict)
    for (file, user), old in stored.items():
        after[file][user] = incoming[file, user].joined(old and old.backdated())
        if old is not None:
            before[file][user] = old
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
        gone = gone.backdated()
        whole = withdrawal(record.withdrawn).joined(withdrawal(gone.time) if gone.hidden else None)
        for part in parts.values():
            whole = whole.joined(part.backdated().shared())
        _replace(merge, file, parts | {WHOLE: record}, parts | {WHOLE: whole})
        write_parts(merge.transaction, {(file, person): None})
        if not parts and whole.withdrawn is None:
            write_parts(merge.transaction, {(file, WHOLE): None})


def move_files(merge: Merge, alias: str, person: str) -> None:
    """Join an alias's part of each file to the person's. No file's record changes."""
    transaction = merge.transaction
    moved = read_parts_of(transaction, [alias])
    stored = read_parts(
        transaction, [(file, who) for file, _, _ in moved for who in (WHOLE, person)]
    )
    for (file, _, part), record, old in zip(moved, stored[::2], stored[1::2], strict=True):
        if record is not None:
            before = {WHOLE: record} | ({person: old} if old else {})
            _replace(merge, file, before, {WHOLE: record, person: part.joined(old)})
        write_parts(transaction, {(file, alias): None})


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
    """By (file id, user), and by (file id, WHOLE) for everyone together."""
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
        if event.deleted or not event.public:
            part = (
                FileRecord(time, hidden=True, personal=bags.get(at)) if user else withdrawal(time)
            )
        elif user:
            content = _content(event, bags[at]) if at in bags else None
            part = FileRecord(time, False, name, time, content)
        else:
            continue
        file = file_id(name)
        incoming[file, user or WHOLE] = part.joined(incoming.get((file, user or WHOLE)))
        incoming[file, WHOLE] = part.shared().joined(incoming.get((file, WHOLE)))
    return incoming


def _content(event: File, bag: bytes) -> Content:
    title = event.title or ""
    has_body = bool(event.text or event.terms)
    return Content(has_body, event.seconds, xxh3_64_intdigest(title.encode() + bag), title, bag)
