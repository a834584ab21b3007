"""Enron's mail in a scratch store that has no model yet, and so keeps every message's terms."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import event_file
from tiecast.state.redis.embedded import scratch_redis
from tiecast.state.redis.store import Store
from tiecast.streams.identity import Identities
from tiecast.streams.importers.event_files import read_files
from tiecast.streams.replay import ingest_all


@contextlib.contextmanager
def enron_store(data: Path, **shape: object) -> Iterator[Store]:
    with scratch_redis() as url:
        store = Store.create(url, **shape)
        ingest_all(store, Identities(store, None), read_files([str(event_file(data, "enron"))]))
        yield store
