"""Who owns each stage, and how far it has followed the change log."""

from typing import Any

import msgspec
from redis.client import PubSub

from tiecast.errors import DeposedError
from tiecast.state.changelog import logged_bytes, trim_log
from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Transaction, new_token

STAGES = ("train", "tags", "propagate", "catalogue")


class Progress(msgspec.Struct):
    position: str
    pending: bool
    since: float | None = None  # when the oldest change that it has not finished with was made
    facts: dict[str, Any] = {}


def read_progress(store: Store) -> tuple[str, dict[str, Progress]]:
    """The log's end, and the progress of each stage that has ever run, at one moment."""
    end, flat = store.read(
        [("HGET", store.keys.meta, "log"), ("HGETALL", store.keys.private("progress"))]
    )
    return (end or b"").decode(), {
        name.decode(): msgspec.json.decode(value, type=Progress)
        for name, value in zip(flat[::2], flat[1::2], strict=True)
    }


def unsettled_stages(store: Store) -> list[str]:
    """The stages that are not at the log's end with nothing pending."""
    end, progress = read_progress(store)
    return [
        name
        for name in STAGES
        if name not in progress or progress[name].pending or progress[name].position != end
    ]


def _presence_channel(store: Store, stage: str) -> str:
    """A stage's owner subscribes to this. The subscription ends when its process does."""
    [identity] = store.read([("HGET", store.keys.meta, "id")])
    return store.keys.private("running", (identity or b"").decode(), stage)


def is_running(store: Store, stage: str) -> bool:
    [(_, subscribers)] = store.redis.pubsub_numsub(_presence_channel(store, stage))
    return bool(subscribers)


class Ownership:
    """A claim on a stage. It deposes the previous owner, and holds until the next claim."""

    def __init__(self, store: Store, stage: str) -> None:
        self._store, self._stage = store, stage
        self._key, self._token = store.keys.private("owners"), new_token()
        self._presence: PubSub = store.redis.pubsub()
        self._presence.subscribe(_presence_channel(store, stage))
        store.redis.hset(self._key, stage, self._token)

    def read_log_end(self) -> tuple[bytes, bytes]:
        """The generation and the log's last position. Raises DeposedError if the claim is lost."""
        token, (generation, end) = self._store.read(
            [
                ("HGET", self._key, self._stage),
                ("HMGET", self._store.keys.meta, "generation", "log"),
            ]
        )
        if token != self._token or not generation:
            raise DeposedError(f"the {self._stage} stage has another owner, or Redis went back")
        return generation, end

    def transaction(self, generation: bytes) -> Transaction:
        """One that commits only while the claim and the generation hold.

        The token changes with each commit, so a Redis restored from an older file is noticed.
        """
        transaction, token = self._store.transaction(), new_token()
        transaction.fence(self._key, self._stage, self._token)
        transaction.fence(self._store.keys.meta, "generation", generation)
        transaction.write("HSET", self._key, self._stage, token)
        transaction.after_commit(lambda: setattr(self, "_token", token))
        return transaction

    def write_progress(self, transaction: Transaction, progress: Progress) -> None:
        """Also trims the log up to the slowest stage."""
        key = self._store.keys.private("progress")
        transaction.write("HSET", key, self._stage, msgspec.json.encode(progress))
        everyone = read_progress(self._store)[1] | {self._stage: progress}
        trim_log(transaction, min(logged_bytes(one.position) for one in everyone.values()))

    def close(self) -> None:
        self._presence.close()
