import random

import pytest

from tests.apps.office import MODEL, OFFICE, WORDS, add, bookmark, build, event, note, opened, tie
from tiecast.models.model import Model
from tiecast.models.topics.topic_model import TopicModel
from tiecast.state.model_keys import adopt
from tiecast.streams.catalogue.stage import Catalogue
from tiecast.streams.replay import settle

PUBLISHED = "names", "alike", "who:*", "items:*", "seen:*"


def listed(store):
    return {
        key.partition(b":")[2]: store.redis.zrange(key, 0, -1, withscores=True)
        for pattern in PUBLISHED
        for key in store.redis.keys(store.keys.public(pattern))
    }


def from_nothing(store):
    for pattern in *PUBLISHED, "state:catalogue:*":
        for key in store.redis.keys(store.keys.public(pattern)):
            store.redis.delete(key)
    store.atomically(lambda transaction: transaction.start_generation())
    settle(store, ["catalogue"])
    return listed(store)


def random_event(draw):
    user, words = f"p{draw.randrange(8)}", " ".join(draw.sample(WORDS, 2))
    public, thing = draw.random() < 0.7, draw.randrange(4)
    return draw.choice(
        [
            tie(user, f"p{draw.randrange(12)}", 20),
            note(user, **dict.fromkeys(words.split(), 30)),
            bookmark(user, f"https://x.org/{thing}", words, public=public, title=words),
            opened(user, f"file {thing}", public, title=words),
            event("profile", user=user, interests=words.split()[: thing % 3]),
        ]
    )


@pytest.mark.parametrize("seed", range(3))
def test_following_the_log_equals_listing_from_nothing(redis_url, namespace, feed, seed):
    draw = random.Random(seed)
    store = build(redis_url, namespace, [random_event(draw)])
    stage = Catalogue(store, live=True)
    stage.claim()
    for _ in range(8):
        feed(store, [random_event(draw) for _ in range(draw.randint(1, 20))])
        settle(store, ["tags", "propagate"])
        while stage.step():
            pass
    stage.close()
    followed = listed(store)
    assert {key.partition(b":")[0] for key in followed} == {
        b"names",
        b"alike",
        b"who",
        b"items",
        b"seen",
    }
    assert followed == from_nothing(store)


def test_forgetting_leaves_no_trace_in_the_catalogue(redis_url, namespace):
    store = build(redis_url, namespace, OFFICE)
    add(store, [event("forget", user="bob")])
    ledgers = store.redis.keys(store.keys.private("catalogue", "*"))
    remaining = repr([listed(store), *map(store.redis.hgetall, ledgers)])
    assert "ann" in remaining
    assert "bob" not in remaining


def test_a_new_model_leaves_nothing_of_the_old(redis_url, namespace):
    store = build(redis_url, namespace, OFFICE)
    model = Model(TopicModel(WORDS, MODEL.topics.counts[:, ::-1]), MODEL.weights)
    store.atomically(lambda transaction: adopt(transaction, model, pinned=True))
    settle(store)
    keys = repr(list(listed(store)))
    assert f"items:topic:{model.version}" in keys
    assert MODEL.version not in keys
