"""The quality in the profiles that the service publishes."""

import json

import numpy as np
import pytest

from tests.quality.networks import declaration_events, team_network, tie_events
from tiecast.models.quality.live import QualityPredictor
from tiecast.state.predictor import read_predictor
from tiecast.streams.propagate.stage import Propagator

PEOPLE = 600
# Half the people keep to their team, and the contacts of the others say little about them.
NETWORK = team_network(PEOPLE, loyalty=np.repeat([1.0, 0.0], PEOPLE // 2))
SILENT = np.arange(PEOPLE) % 5 == 0
TERM_EVENTS = tie_events(NETWORK) + declaration_events(NETWORK, np.flatnonzero(~SILENT))
WORDS = [
    ["gas", "pipeline", "valve", "pressure"],
    ["golf", "putter", "fairway", "caddie"],
    ["lawsuit", "judge", "verdict", "appeal"],
    ["guitar", "chord", "melody", "concert"],
]
MAIL_EVENTS = tie_events(NETWORK) + [
    {"type": "email", "time": time, "sender": NETWORK.people[one], "recipients": []}
    | {"terms": dict.fromkeys(WORDS[one % 4], 5 + time)}
    for one in np.flatnonzero(~SILENT).tolist()
    for time in range(5)
]


def profiles(store):
    keys = [f"{store.keys.namespace}:person:{person}" for person in NETWORK.people]
    return [json.loads(document) for document in store.redis.mget(keys)]


def is_right(profile, person):
    if profile["interests"]:
        return profile["interests"][0]["label"].split(",")[0] in WORDS[person % 4]
    return profile["terms"][0]["term"] == f"term{person % 4}"


@pytest.mark.parametrize("method", ["diffusion", "paper"])
@pytest.mark.parametrize("events", [MAIL_EVENTS, TERM_EVENTS], ids=["topics", "terms"])
def test_quality_tells_which_silent_people_are_inferred_rightly(new_store, play, method, events):
    store = new_store(method=method, topics=4)
    play(store, events)

    published = profiles(store)
    quality = np.array([profile["quality"] for profile in published], float)
    right = np.array([is_right(profile, person) for person, profile in enumerate(published)])

    assert ((quality >= 0) & (quality <= 1)).all()
    assert quality[SILENT].mean() == pytest.approx(right[SILENT].mean(), abs=0.1)
    trusted = SILENT & (quality > np.median(quality[SILENT]))
    assert 3 * (~right[trusted]).mean() < (~right[SILENT & ~trusted]).mean()
    # Declared terms are certain, and five mails prove little.
    of_writers = 1 if events is TERM_EVENTS else pytest.approx(quality[SILENT].mean(), abs=0.1)
    assert quality[~SILENT].mean() == of_writers
    popular = json.loads(store.redis.get(f"{store.keys.namespace}:popular"))
    assert popular["quality"] == pytest.approx(0.25, abs=0.05)


def test_quality_is_null_until_there_are_people_to_learn_from(store, play):
    play(store, tie_events(NETWORK) + declaration_events(NETWORK, range(10)))

    assert {profile["quality"] for profile in profiles(store)} == {None}


def test_two_replays_publish_the_same_qualities(new_store, play):
    stores = new_store(), new_store()
    for store in stores:
        play(store, TERM_EVENTS)

    assert profiles(stores[0]) == profiles(stores[1])


def test_a_worker_that_takes_over_keeps_the_predictor_and_goes_on_learning(store, play, feed):
    play(store, TERM_EVENTS)
    worker = Propagator(store, live=True)
    under = f"{worker.model.version}:diffusion"
    saved, before = read_predictor(store, under), profiles(store)
    worker.claim()

    while worker.step():
        pass
    assert read_predictor(store, under) == saved is not None
    assert profiles(store) == before

    feed(store, declaration_events(NETWORK, [0]))
    while worker.step():
        pass
    worker.close()
    examples = [
        QualityPredictor.from_bytes(one).examples for one in (saved, read_predictor(store, under))
    ]
    assert examples[1] == examples[0] + 1
