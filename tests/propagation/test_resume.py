"""Restarts, new weights, damaged data and several owners: each costs only what it changes."""

import pytest
from msgspec.structs import replace

from tests.propagation.checks import assert_equals_batch
from tests.propagation.scenario import LEARNED, WORDS, History, drain, model_of, random_events
from tests.propagation.test_profiles import GAS, GOLF, mail, tie
from tests.propagation.test_stage import CHAIN, published_by
from tiecast.state.changelog import Changes
from tiecast.state.model_keys import adopt
from tiecast.state.profiles import read_profiles
from tiecast.state.progress import part_of, read_progress
from tiecast.state.redis.store import write_store_settings
from tiecast.streams.propagate.stage import Propagator
from tiecast.streams.train.editing import edit_topic


@pytest.fixture
def settled(pinned, feed, start):
    store = pinned(LEARNED)
    feed(store, events := random_events(3, people=60, count=300))
    drain(stage := start(store))
    return store, stage, events


def test_a_restart_after_no_change_recomputes_and_rewrites_nobody_it_can_reach(settled, start):
    store, _, events = settled
    stage = start(store)
    assert published_by(store, lambda: drain(stage)) == []
    assert stage.trackers.topics.recomputed == 0
    assert_equals_batch(store, History(events), LEARNED)


def test_a_restart_rewrites_only_what_changed_meanwhile_and_that_first(pinned, feed, start):
    store = pinned()
    written = [mail(one, [], {GAS: 1_000, GOLF: 100}) for one in CHAIN]
    feed(store, [*map(tie, CHAIN, CHAIN[1:]), *map(tie, CHAIN[1:], CHAIN), *written])
    drain(start(store))
    feed(store, [mail("p030", [], {GOLF: 800}, time=2)])
    published = published_by(store, lambda: drain(start(store)))
    assert published[0] == "p030"
    assert set(CHAIN[29:32]) <= set(published) <= set(CHAIN[27:34])


def test_small_changes_between_restarts_do_not_add_up_unseen(settled, feed, start):
    store, stage, events = settled
    first = next(event for event in events if event["type"] == "email")
    for time in range(16):
        events.append(first | {"time": time, "terms": {GAS: 2}})
        feed(store, events[-1:])
        drain(stage := start(store) if time % 2 else stage)
        assert_equals_batch(store, History(events), LEARNED)


def test_a_wider_tolerance_rewrites_nobody(settled):
    store, stage, _ = settled
    transaction = store.transaction()
    write_store_settings(transaction, replace(store.settings, tolerance=0.1))
    transaction.announce(Changes(settings=True))
    transaction.commit()
    assert published_by(store, lambda: drain(stage)) == []


def test_two_owners_share_the_people_and_agree_with_the_batch(pinned, feed):
    store, events = pinned(LEARNED), random_events(4, people=60, count=240)
    owners = [Propagator(store, live=True, parts=range(first, 12, 2)) for first in (0, 1)]
    for owner in owners:
        owner.claim()
    for done in range(0, len(events), 40):
        feed(store, events[done : done + 40])
        for first, owner in enumerate(owners):
            published = published_by(store, lambda owner=owner: drain(owner))
            assert {part_of("propagate", person) % 2 for person in published} == {first}
    assert_equals_batch(store, History(events), LEARNED)
    assert read_progress(store)[1]["propagate"].facts["profiles"] == len(History(events).people)
    for owner in owners:
        owner.close()


@pytest.mark.logs_errors
def test_damaged_records_cost_their_own_people_and_no_others(pinned, feed, start):
    store = pinned()
    private = store.keys.private
    feed(store, [mail(one, [one + "'s friend"], {GAS: 9}) for one in ("ann", "bob", "cy")])
    feed(store, [{"type": "profile", "time": 1, "user": "cy", "interests": ["golf"]}])
    drain(start(store))
    store.redis.hset(private("own", "ann"), "0:0", b"damaged")
    store.redis.hset(private("declarations"), "cy", b"damaged")
    store.redis.hset(private("predictor"), "packed", b"damaged")
    store.redis.hset(private("progress"), "propagate", b"damaged")
    store.redis.set(store.keys.public("person", "bob"), b"damaged")

    drain(start(store))
    ann, bob, cy = read_profiles(store, ["ann", "bob", "cy"])
    assert (ann.basis, bob.basis, cy.basis, cy.terms) == ("popular", "own", "own", [])
    assert read_progress(store)[1]["propagate"].facts["skipped"] == 2


def test_new_weights_reach_every_profile_under_the_same_version(settled):
    store, stage, events = settled
    weights = replace(LEARNED, topics=replace(LEARNED.topics, sharpness=1.0))
    store.atomically(lambda transaction: adopt(transaction, model_of(weights), pinned=True))
    drain(stage)
    assert_equals_batch(store, History(events), weights)


def test_a_renamed_or_hidden_topic_rewrites_those_who_show_it(pinned, feed, start):
    store = pinned()
    feed(store, [mail("ann", [], {GAS: 9, GOLF: 9}), mail("bob", [], {GAS: 9})])
    drain(stage := start(store))
    for edit, labels in ({"label": "Leisure"}, [GAS, "Leisure"]), ({"hidden": True}, [GAS]):
        edit_topic(store, WORDS.index(GOLF), **edit)
        assert published_by(store, lambda: drain(stage)) == ["ann"]
        assert [one.label for one in read_profiles(store, ["ann"])[0].interests] == labels
