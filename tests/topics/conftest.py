import json

import pytest


@pytest.fixture
def store(new_store):
    """With no privacy thresholds, which a few made-up mails would not reach."""
    return new_store(min_writers=1)


@pytest.fixture
def profile():
    return lambda store, person: json.loads(store.redis.get(store.keys.public("person", person)))


@pytest.fixture
def events_file(tmp_path):
    def write(events, name="events.jsonl"):
        (tmp_path / name).write_text("".join(json.dumps(event) + "\n" for event in events))
        return tmp_path / name

    return write
