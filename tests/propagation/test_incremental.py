"""Promise 2: whatever the order, the batches and the interruptions, the stage ends at the batch."""

import random

import pytest

from tests.propagation.checks import assert_equals_batch
from tests.propagation.scenario import LEARNED, WORDS, History, drain, random_events
from tiecast.models.propagation.weights import Weights
from tiecast.state.tallies import read_today
from tiecast.streams.propagate import scheduler

METHODS = pytest.mark.parametrize("method", ["diffusion", "paper"])


@pytest.fixture
def stream(pinned, start, feed, monkeypatch):
    """Feed shuffled events in uneven batches to a stage that seldom gets to finish its work."""

    def run(seed, events, restarts=0.0, **shape):
        draw = random.Random(seed)
        weights = draw.choice([Weights(), LEARNED])
        if seed % 2 == 0:  # slices so thin that changes overtake the work
            monkeypatch.setattr(scheduler, "_MOST_PER_SLICE", 7)
        store = pinned(weights, **shape)
        stage = start(store)
        draw.shuffle(events)
        done = 0
        while done < len(events):
            size = draw.choice([1, 1, 2, 5, 20, 60])
            feed(store, events[done : done + size])
            done += size
            if draw.random() < restarts:
                stage = start(store)
            for _ in range(draw.choice([0, 1, 1, 3])):
                stage.step()
            if done >= len(events) or draw.random() < 0.1:
                drain(stage)
                history = History(events[:done], read_today(store), store.settings.half_life)
                assert_equals_batch(store, history, weights)

    return run


@METHODS
@pytest.mark.parametrize("tolerance", [0, 0.02, 0.3])
@pytest.mark.parametrize("seed", range(3))
def test_profiles_end_within_the_tolerance(stream, method, tolerance, seed):
    events = random_events(seed, people=[12, 40, 110][seed], count=200)
    stream(seed, events, method=method, tolerance=tolerance)


@METHODS
@pytest.mark.parametrize("seed", range(2))
def test_a_half_life_fades_ties_and_interests_whatever_the_order(stream, method, seed):
    events = random_events(seed, people=30, count=150, days=12)
    stream(seed, events, method=method, half_life=3)


@METHODS
@pytest.mark.parametrize("seed", range(2))
def test_forgets_and_restarts_leave_no_stale_profile(stream, method, seed):
    events = random_events(seed, people=30, count=150, forgets=3)
    stream(seed, events, restarts=0.2, method=method)


@METHODS
def test_many_changes_too_small_to_matter_alone_add_up(pinned, start, feed, method):
    store, events = pinned(LEARNED, method=method), random_events(5, people=15, count=200)
    feed(store, events)
    stage, draw = start(store), random.Random(0)
    mails = [event for event in events if event["type"] == "email"][:2]
    for time in range(40):
        events.append(draw.choice(mails) | {"time": time, "terms": {WORDS[0]: 3}})
        feed(store, events[-1:])
        drain(stage)
        assert_equals_batch(store, History(events), LEARNED)
