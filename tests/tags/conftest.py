import pytest

from tiecast.queries.tags import TagClient
from tiecast.streams.replay import settle
from tiecast.streams.tags.stage import TagTopics


@pytest.fixture
def start():
    """Claim the tag stage of a store."""
    stages = []

    def claimed(store, **options):
        stages.append(TagTopics(store, **options))
        stages[-1].claim()
        return stages[-1]

    yield claimed
    for stage in stages:
        stage.close()


@pytest.fixture
def follow(feed):
    """Ingest events, and step a running stage until it has settled."""

    def run(stage, events=()):
        feed(stage.store, events)
        while stage.step():
            pass

    return run


@pytest.fixture
def tagged(new_store, feed):
    """A tag client of a new store that has settled on the events."""

    def make(events, **shape):
        store = new_store(**shape)
        feed(store, events)
        settle(store, ["tags"])
        return TagClient(store, str)

    return make
