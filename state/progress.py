"""Who owns each stage, and how far it has followed the change log."""

import contextlib
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import msgspec
from redis.client import PubSub
from xxhash import xxh3_64_intdigest

from tiecast.errors import DeposedError
from tiecast.state.changelog import LOG_START, logged_bytes, read_purges, trim_log
from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Transaction, new_token

STAGES = ("train", "tags", "keywords", "propagate", "catalogue")
# A stage that is listed here is divided by people into so many parts, each with one owner.
PARTS = {"propagate": 12}
# What a stage derives from a forgotten person may name them again, in a record for the next stage.
_SECONDS_FOR_A_FORGET_TO_PASS = 60


class Progress(msgspec.Struct):
    position: str
    pending: bool
    since: float | None = None  # when the oldest change that it has not finished with was made
    facts: dict[str, Any] = {}
    # All that the log asks for up to this position is published, so a new owner resumes there.
    finished: str = ""
    generation: str = ""


def parts_of(stage: str) -> range:
    return range(PARTS.get(stage, 1))


def part_of(stage: str, person: str) -> int:
    """
    >>> part_of("propagate", "bob"), part_of("tags", "bob")
    (9, 0)
    """
    return xxh3_64_intdigest(person.encode()) % len(parts_of(stage))


def read_progress(store: Store) -> tuple[str, dict[str, Progress]]:
    """The log's end, and the progress of each stage that has ever run, at one moment."""
    end, fields = _read_fields(store)
    return end, {
        stage: _joined(parts)
        for stage in STAGES
        if (parts := [fields[one] for one in _fields(stage, parts_of(stage)) if one in fields])
    }


def unsettled_stages(store: Store) -> list[str]:
    """The stages that are not at the log's end with nothing pending."""
    end, progress = read_progress(store)
    return [
        name
        for name in STAGES
        if name not in progress or progress[name].pending or progress[name].position != end
    ]


def is_running(store: Store, stage: str) -> bool:
    [(_, subscribers)] = store.redis.pubsub_numsub(_presence_channel(store, stage))
    return bool(subscribers)


class Ownership:
    """A claim on parts of a stage. It deposes their previous owners, and holds until the next."""

    def __init__(self, store: Store, stage: str, parts: Collection[int]) -> None:
        self._store, self._stage, self._fields = store, stage, _fields(stage, parts)
        self._key, self._token = store.keys.private("owners"), new_token()
        self._presence: PubSub = store.redis.pubsub()
        self._presence.subscribe(_presence_channel(store, stage))
        transaction = store.transaction()
        transaction.write(
            "HSET", self._key, *(x for one in self._fields for x in (one, self._token))
        )
        # A part that has no owner yet must keep the stage from looking settled.
        for field in _fields(stage, parts_of(stage)):
            transaction.write("HSETNX", store.keys.private("progress"), field, _NOT_BEGUN)
        transaction.commit()

    def read_log_end(self) -> tuple[bytes, bytes]:
        """The generation and the log's last position. Raises DeposedError if the claim is lost."""
        meta = "HMGET", self._store.keys.meta, "generation", "log"
        tokens, (generation, end) = self._store.read([("HMGET", self._key, *self._fields), meta])
        if set(tokens) != {self._token} or not generation:
            raise DeposedError(f"the {self._stage} stage has another owner, or Redis went back")
        return generation, end

    def read_progress(self) -> Progress:
        """Of the claimed parts together, as their last owners left it."""
        stored, not_begun = _read_fields(self._store)[1], _decode(_NOT_BEGUN)
        return _joined([stored.get(field, not_begun) for field in self._fields])

    def transaction(self, generation: bytes) -> Transaction:
        """One that commits only while the claim and the generation hold.

        The token changes with each commit, so a Redis restored from an older file is noticed.
        """
        transaction, token = self._store.transaction(), new_token()
        for field in self._fields:
            transaction.fence(self._key, field, self._token)
        transaction.fence(self._store.keys.meta, "generation", generation)
        transaction.write("HSET", self._key, *(x for one in self._fields for x in (one, token)))
        transaction.after_commit(lambda: setattr(self, "_token", token))
        return transaction

    def write_progress(self, transaction: Transaction, progress: Progress) -> None:
        """Also trims the log up to the slowest stage."""
        # The facts go in one field only, since those of several owners are added up.
        mine = dict.fromkeys(self._fields, msgspec.structs.replace(progress, facts={}))
        mine[self._fields[0]] = progress
        pairs = (x for field, one in mine.items() for x in (field, msgspec.json.encode(one)))
        transaction.write("HSET", self._store.keys.private("progress"), *pairs)

        purges = read_purges(self._store)
        end, stored = _read_fields(self._store)
        everyone = (stored | mine).values()
        is_settled = all(not one.pending and one.position == end for one in everyone)
        oldest = min(one.since or float("inf") for one in everyone)
        done = [
            request
            for request, (time, logged) in purges.items()
            if all(logged_bytes(one.position) > logged for one in everyone)
            and (is_settled or time + _SECONDS_FOR_A_FORGET_TO_PASS < oldest < float("inf"))
        ]
        slowest = min(logged_bytes(one.finished or one.position) for one in everyone)
        trim_log(transaction, slowest, is_purging=bool(purges), purged=done)

    def close(self) -> None:
        self._presence.close()


_decode = msgspec.json.Decoder(Progress).decode
_NOT_BEGUN = msgspec.json.encode(Progress(LOG_START.decode(), pending=True))


def _fields(stage: str, parts: Iterable[int]) -> list[str]:
    return [f"{stage}/{part}" if part else stage for part in sorted(parts)]


def _read_fields(store: Store) -> tuple[str, dict[str, Progress]]:
    """A damaged field counts as a stage that has not run."""
    end, flat = store.read(
        [("HGET", store.keys.meta, "log"), ("HGETALL", store.keys.private("progress"))]
    )
    fields = {}
    for name, value in zip(flat[::2], flat[1::2], strict=True):
        with contextlib.suppress(msgspec.DecodeError):
            fields[name.decode()] = _decode(value)
    return (end or b"").decode(), fields


def _joined(parts: Sequence[Progress]) -> Progress:
    """As far as the slowest part, with the counts of all owners added up."""
    facts: dict[str, Any] = {}
    for part in parts:
        facts |= {name: facts[name] + n if name in facts else n for name, n in part.facts.items()}
    can_resume = all(one.finished and one.generation == parts[0].generation for one in parts)
    return Progress(
        position=min((one.position for one in parts), key=logged_bytes),
        pending=any(one.pending for one in parts),
        since=min((one.since for one in parts if one.since), default=None),
        facts=facts,
        finished=min((one.finished for one in parts), key=logged_bytes) if can_resume else "",
        generation=parts[0].generation,
    )


def _presence_channel(store: Store, stage: str) -> str:
    """A stage's owner subscribes to this. The subscription ends when its process does."""
    [identity] = store.read([("HGET", store.keys.meta, "id")])
    return store.keys.private("running", (identity or b"").decode(), stage)
