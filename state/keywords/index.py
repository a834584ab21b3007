"""The keyword index: a record for each person, and for each term the people who have it.

People are numbered, and each block of numbers has one hash from term to postings. So a question
costs one HMGET for each block, and a change rewrites only short lists. The reads here use plain
commands, which an app's Redis user may run.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, cast

import msgspec
import numpy as np

from tiecast.models.arrays import Array, Indices
from tiecast.models.keywords.records import (
    CORRESPONDENT,
    ENTRY,
    FREQUENCY,
    POSTING,
    SUMMARY,
    Ragged,
    take,
)
from tiecast.state.keywords.keys import KeywordKeys
from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Argument, Transaction

BLOCK = 8_192
_SUMMARIES = b"people"  # a field of each block beside the terms' ids, which are longer
_HEADER = 1 + SUMMARY.itemsize


class Totals(msgspec.Struct, frozen=True):
    documents: int = 0
    writers: int = 0
    blocks: int = 0
    today: int = 0


class Record(NamedTuple):
    """Someone who is not `findable` has a record, for their own sake, but no postings."""

    findable: bool
    summary: Array  # one SUMMARY
    entries: Array

    @classmethod
    def unpack(cls, packed: bytes) -> "Record":
        summary = np.frombuffer(packed, SUMMARY, 1, 1)
        return cls(bool(packed[0]), summary, np.frombuffer(packed, ENTRY, offset=_HEADER))


def pack_record(findable: bool, summary: bytes, entries: bytes) -> bytes:
    return bytes([findable]) + summary + entries


class Block(NamedTuple):
    first: int  # the number of its first person
    summaries: Array
    postings: Ragged  # a row for each term that was asked for


def read_totals(store: Store) -> Totals:
    stored = store.redis.get(KeywordKeys(store.keys).totals)
    return msgspec.json.decode(stored, type=Totals) if stored else Totals()


def read_frequencies(store: Store, terms: Array) -> Array:
    """Zeros for a term that nobody may be shown to have."""
    stored = _get(store, KeywordKeys(store.keys).frequencies, _fields(terms))
    return np.frombuffer(b"".join(one or bytes(FREQUENCY.itemsize) for one in stored), FREQUENCY)


def read_blocks(store: Store, terms: Array, blocks: int) -> Iterator[Block]:
    key, fields = KeywordKeys(store.keys).block, [_SUMMARIES, *_fields(terms)]
    pipeline = store.redis.pipeline(transaction=False)
    for block in range(blocks):
        pipeline.hmget(f"{key}{block}", fields)
    for block, (summaries, *lists) in enumerate(pipeline.execute()):
        if any(lists):
            postings = Ragged.unpack([one or b"" for one in lists], POSTING)
            yield Block(block * BLOCK, np.frombuffer(summaries, SUMMARY), postings)


def read_numbers(store: Store, people: Sequence[str]) -> Indices:
    """-1 for someone who is not in the index."""
    stored = _get(store, KeywordKeys(store.keys).numbers, people)
    return np.array([int(one or -1) for one in stored], np.int64)


def read_names(store: Store, numbers: Sequence[int]) -> list[str]:
    """An empty name is that of someone who has just been forgotten."""
    return [one.decode() for one in _get(store, KeywordKeys(store.keys).names, numbers)]


def read_records(store: Store, numbers: Sequence[int]) -> list[Record | None]:
    stored = _get(store, KeywordKeys(store.keys).records, numbers)
    return [Record.unpack(one) if one else None for one in stored]


def read_correspondents(store: Store, number: int) -> Array:
    """They tell of ties, so an app's Redis user may not read them."""
    [stored] = _get(store, KeywordKeys(store.keys).correspondents, [number])
    return np.frombuffer(stored, CORRESPONDENT)


def scan_names(store: Store) -> dict[int, str]:
    """Every number in use, with an empty name where only a record is left."""
    keys = KeywordKeys(store.keys)
    numbers, names = store.read([("HKEYS", keys.records), ("HGETALL", keys.names)])
    named = {
        int(number): name.decode() for number, name in zip(names[::2], names[1::2], strict=True)
    }
    return dict.fromkeys(map(int, numbers), "") | named


def scan_frequencies(store: Store) -> dict[int, bytes]:
    stored = store.redis.hscan_iter(KeywordKeys(store.keys).frequencies, count=5_000)
    return {int.from_bytes(term, "little"): frequency for term, frequency in stored}


def write_totals(transaction: Transaction, totals: Totals) -> None:
    transaction.write("SET", KeywordKeys(transaction.keys).totals, msgspec.json.encode(totals))


def write_frequencies(transaction: Transaction, terms: Array, frequencies: Array) -> None:
    """`frequencies` has a row of documents and writers for each term. Zeros remove it."""
    packed = [one if any(one) else b"" for one in _split(frequencies.astype("<u4").tobytes(), 8)]
    key = KeywordKeys(transaction.keys).frequencies
    set_fields(transaction, key, dict(zip(_fields(terms), packed, strict=True)))


def write_correspondents(transaction: Transaction, packed: Mapping[int, bytes]) -> None:
    set_fields(transaction, KeywordKeys(transaction.keys).correspondents, packed)


def write_records(transaction: Transaction, records: Mapping[int, tuple[str, bytes]]) -> set[int]:
    """Replace the (name, record) of some people of one block, and mend the postings to match.

    An empty record withdraws someone. Returns those who were left alone because they have been
    forgotten meanwhile, which the stage is about to hear of.
    """
    keys, numbers = KeywordKeys(transaction.keys), list(records)
    stored, names = transaction.store.read(
        ("HMGET", key, *numbers) for key in (keys.records, keys.names)
    )
    changes: dict[int, tuple[bytes, bytes]] = {}
    forgotten, named, numbered = set(), {}, {}
    for number, old, stored_name in zip(numbers, stored, names, strict=True):
        name, new = records[number]
        if old and new and not stored_name:
            forgotten.add(number)
        elif new != (old or b""):
            changes[number] = old or b"", new
            if not old:
                named[number], numbered[name] = name.encode(), b"%d" % number
            elif not new and stored_name:
                named[number], numbered[stored_name.decode()] = b"", b""
    set_fields(transaction, keys.records, {number: new for number, (_, new) in changes.items()})
    set_fields(transaction, keys.names, named)
    set_fields(transaction, keys.numbers, numbered)
    if changes:
        _write_postings(transaction, changes)
    return forgotten


def set_fields(transaction: Transaction, key: str, values: Mapping[Any, bytes]) -> None:
    """An empty value removes its field."""
    pairs: list[Argument] = [part for pair in values.items() if pair[1] for part in pair]
    if pairs:
        transaction.write("HSET", key, *pairs)
    if removed := [field for field, value in values.items() if not value]:
        transaction.write("HDEL", key, *removed)


def _write_postings(transaction: Transaction, changes: Mapping[int, tuple[bytes, bytes]]) -> None:
    block, places = np.divmod(list(changes), BLOCK)
    key = f"{KeywordKeys(transaction.keys).block}{block[0]}"
    (old_terms, old), (new_terms, new) = (
        _postings([pair[side] for pair in changes.values()], places) for side in (0, 1)
    )
    terms = _differing(np.concatenate([old_terms, new_terms]), _joined(old, new))
    fields = _fields(terms)
    [(stored, *lists)] = transaction.store.read([("HMGET", key, _SUMMARIES, *fields)])

    is_changed = np.zeros(BLOCK, np.bool_)
    is_changed[places] = True
    kept = Ragged.unpack([one or b"" for one in lists], POSTING)
    kept = kept.select(~is_changed[kept.values["person"]])
    added = np.flatnonzero(np.isin(new_terms, terms))
    rows = np.concatenate([kept.rows, np.searchsorted(terms, new_terms[added])])
    postings = _joined(kept.values, take(new, added))
    order = np.argsort(rows * BLOCK + postings["person"], kind="stable")
    lists = Ragged(np.searchsorted(rows[order], np.arange(len(terms) + 1)), take(postings, order))

    size = SUMMARY.itemsize
    summaries = bytearray(stored or b"").ljust((places.max() + 1) * size, b"\0")
    for place, (_, record) in zip(places.tolist(), changes.values(), strict=True):
        summaries[place * size : (place + 1) * size] = _listed(record)[1:_HEADER].ljust(size, b"\0")
    written = dict(zip(fields, lists.pack(), strict=True))
    set_fields(
        transaction, key, written | {_SUMMARIES: bytes(summaries) if any(summaries) else b""}
    )


def _listed(record: bytes) -> bytes:
    return record if record and record[0] else b""


def _postings(records: Sequence[bytes], places: Indices) -> tuple[Array, Array]:
    entries = Ragged.unpack([_listed(record)[_HEADER:] for record in records], ENTRY)
    postings = np.empty(len(entries.values), POSTING)
    postings["person"] = places[entries.rows]
    postings["weight"], postings["last"] = entries.values["weight"], entries.values["last"]
    return entries.values["term"], postings


def _differing(terms: Array, postings: Array) -> Array:
    """The terms with a posting that is not there twice, once as old and once as new."""
    fields = [postings[name].astype(np.uint64) for name in ("person", "weight", "last")]
    # Ids are hashes, so two different postings as good as never give the same number.
    marks = terms ^ (fields[0] << np.uint64(24) | fields[1] << np.uint64(16) | fields[2])
    order = np.argsort(marks)
    is_paired = np.diff(marks[order]) == 0
    is_single = ~(np.append(is_paired, False) | np.append(False, is_paired))[: len(terms)]
    return np.unique(terms[order[is_single]])


def _joined(first: Array, second: Array) -> Array:
    return np.frombuffer(first.tobytes() + second.tobytes(), first.dtype)


def _fields(terms: Array) -> list[bytes]:
    return _split(terms.astype("<u8").tobytes(), 8)


def _split(packed: bytes, size: int) -> list[bytes]:
    return [packed[start : start + size] for start in range(0, len(packed), size)]


def _get(store: Store, key: str, fields: Sequence[Any]) -> list[bytes]:
    stored = store.redis.hmget(key, list(fields)) if len(fields) else []
    return [cast(bytes, one) or b"" for one in stored]


def export_index(store: Store) -> dict[str, Any]:
    """All of the index by name, for comparing stores: numbers depend on who came first."""
    keys, names = KeywordKeys(store.keys), scan_names(store)
    people = {}
    for number, record in zip(names, _get(store, keys.records, list(names)), strict=True):
        others = read_correspondents(store, number).tolist()
        people[names[number]] = record, [(names.get(one), weight) for one, weight in others]
    terms: dict[bytes, dict[str | None, Any]] = {}
    totals = read_totals(store)
    for block in range(totals.blocks):
        fields = cast(dict[bytes, bytes], store.redis.hgetall(f"{keys.block}{block}"))
        summaries = np.frombuffer(fields.pop(_SUMMARIES, b""), SUMMARY).tolist()
        for term, postings in fields.items():
            for place, *posting in np.frombuffer(postings, POSTING).tolist():
                person = names.get(block * BLOCK + place)
                terms.setdefault(term, {})[person] = *posting, summaries[place]
    counts = totals.documents, totals.writers, totals.today
    return {"people": people, "terms": terms, "counts": (counts, scan_frequencies(store))}
