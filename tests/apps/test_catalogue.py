import random

import pytest

from tests.apps.office import MODEL, OFFICE, WORDS, add, bookmark, build, event, note, opened, tie
from tiecast.models.model import Model
from tiecast.models.topics.topic_model import TopicModel
from tiecast.state.model_keys import adopt
from tiecast.streams.catalogue import holdings, items
from tiecast.streams.catalogue.descriptions import describe
from tiecast.streams.catalogue.stage import Catalogue
from tiecast.streams.replay import settle

PUBLISHED = "names", "alike", "who:t*", "items:*", "seen:*"


def listed(store):
    def contents(key):
        if store.redis.type(key) == b"hash":
            return store.redis.hgetall(key)
        return store.redis.zrange(key, 0, -1, withscores=True)

    return {
        key.partition(b":")[2]: contents(key)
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


def post(sender, thread, subject, **fields):
    fields = {"public": True, "text": subject} | fields
    return event("email", sender=sender, recipients=[], thread=thread, subject=subject, **fields)


def random_event(draw):
    user, words = f"p{draw.randrange(8)}", " ".join(draw.sample(WORDS, 2))
    public, thing = draw.random() < 0.7, draw.randrange(4)
    return draw.choice(
        [
            tie(user, f"p{draw.randrange(12)}", 20),
            note(user, **dict.fromkeys(words.split(), 30)),
            bookmark(user, f"https://x.org/{thing}", words, public=public, title=words),
            opened(user, f"file {thing}", public, title=words),
            post(user, f"thread {thing}", words),
            event("preference", user=user, **{draw.choice(["hide", "reset"]): words.split()[:1]}),
            event(
                "preference", user=user, **{draw.choice(["dismiss", "restore"]): [f"file {thing}"]}
            ),
            event("profile", user=user, interests=words.split()[: thing % 3]),
        ]
    )


@pytest.mark.parametrize(("seed", "bound"), [(0, 100), (1, 2), (2, 1)])
def test_following_the_log_equals_listing_from_nothing(
    redis_url, namespace, feed, monkeypatch, seed, bound
):
    monkeypatch.setattr(holdings, "MOST_ITEMS", bound)
    draw = random.Random(seed)
    store = build(redis_url, namespace, [random_event(draw)])
    stage = Catalogue(store, live=True)
    stage.claim()
    for turn in range(12):
        if turn % 4 == 2:
            stage.claim()
        if turn == 9:
            feed(store, [event("forget", user="p1")])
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
    assert len(followed[b"items:newest:thread"]) == min(bound, 4)
    assert followed == from_nothing(store)


def test_a_restart_looks_only_at_what_it_missed(redis_url, namespace, feed, monkeypatch):
    store, described = build(redis_url, namespace, OFFICE), []
    monkeypatch.setattr(
        items, "describe", lambda *given: described.extend(given[-1]) or describe(*given)
    )
    feed(store, [bookmark("ann", "https://x.org/tees", "golf")])
    settle(store)
    assert described == ["page:https://x.org/tees"]


def test_forgetting_leaves_no_trace_in_the_catalogue(redis_url, namespace):
    hiding = event("preference", user="bob", hide=["golf"])
    store = build(redis_url, namespace, [*OFFICE, post("bob", "t", "gas"), hiding])
    add(store, [event("forget", user="bob")])
    listings = store.redis.keys(store.keys.private("catalogue", "*"))
    remaining = repr([listed(store), *map(store.redis.hgetall, listings)])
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
