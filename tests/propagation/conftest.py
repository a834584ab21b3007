import pytest

from tests.propagation.scenario import model_of
from tiecast.models.propagation.weights import Weights
from tiecast.streams.propagate.stage import Propagator
from tiecast.streams.train.pinning import pin


@pytest.fixture
def pinned(new_store):
    """A store whose model makes each word a topic."""

    def make(weights=None, **shape):
        store = new_store(**shape)
        store.atomically(lambda transaction: pin(transaction, model_of(weights or Weights())))
        return store

    return make


@pytest.fixture
def start():
    """Start a live propagate stage, which deposes the one before."""
    stages = []

    def make(store):
        stages.append(Propagator(store, live=True))
        stages[-1].claim()
        return stages[-1]

    yield make
    for stage in stages:
        stage.close()
