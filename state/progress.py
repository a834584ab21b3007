"""How far each stage has followed the change log, and whether anyone is running it."""

from typing import Any

import msgspec

from tiecast.state.redis.store import Store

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


def presence_channel(store: Store, stage: str) -> str:
    """A stage's owner subscribes to this. The subscription ends when its process does."""
    [identity] = store.read([("HGET", store.keys.meta, "id")])
    return store.keys.private("running", (identity or b"").decode(), stage)


def is_running(store: Store, stage: str) -> bool:
    [(_, subscribers)] = store.redis.pubsub_numsub(presence_channel(store, stage))
    return bool(subscribers)
