"""What `tiecast status` shows."""

from itertools import combinations
from typing import Any

import msgspec

from tiecast.state.changelog import logged_bytes
from tiecast.state.offsets import read_gaps, read_lag, read_offsets
from tiecast.state.people import GROUPS, count_people, group_key, stale_key
from tiecast.state.progress import STAGES, is_running, read_progress, unsettled_stages
from tiecast.state.redis.store import FORMAT_VERSION, Store
from tiecast.state.rejections import read_rejections
from tiecast.state.tallies import read_counts


def read_status(store: Store, *, overlap: bool = False) -> dict[str, Any]:
    """A JSON-ready summary. `overlap` adds how the sources' people meet, which takes longer."""
    keys = store.keys
    (version, topics, pinned), stale = store.read(
        [
            ("HMGET", keys.private("model"), "version", "topics", "pinned"),
            ("SCARD", stale_key(keys)),
        ]
    )
    end, progress = read_progress(store)
    unsettled = unsettled_stages(store)
    lag = read_lag(store)
    settings = msgspec.to_builtins(store.settings)
    settings["hashed_names"] = settings.pop("secret_check") is not None
    status = {
        "format": FORMAT_VERSION,
        "namespace": keys.namespace,
        "settled": not unsettled and not lag,
        "events": read_counts(store),
        "people": {group: count_people(store, group) for group in GROUPS},
        "model": {
            "version": version.decode() if version else None,
            "topics": int(topics or 0),
            "pinned": pinned == b"1",
            "people_to_reexpress": stale,
        },
        "stages": {
            name: {
                "running": is_running(store, name),
                "settled": name not in unsettled,
                "behind_bytes": logged_bytes(end) - logged_bytes(one.position if one else "0"),
                "pending_since": one.since if one else None,
                **(one.facts if one else {}),
            }
            for name in STAGES
            for one in [progress.get(name)]
        },
        "offsets": read_offsets(store),
        "lag": lag,
        "gaps": read_gaps(store),
        "last_rejections": [str(one) for one in read_rejections(store, last=5)],
        "settings": settings,
    }
    if overlap:
        present = [group for group in GROUPS[1:] if status["people"][group]]
        status["overlap"] = {
            f"{a}+{b}": store.redis.sintercard(2, [group_key(keys, a), group_key(keys, b)])
            for a, b in combinations(present, 2)
        }
    return status
