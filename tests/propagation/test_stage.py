"""What the live stage spends, and in what order."""

import time
from itertools import count, pairwise
from types import SimpleNamespace

import pytest
from scipy import sparse

from tests.propagation.scenario import LEARNED, WORDS, drain, model_of
from tests.propagation.test_profiles import GAS, GOLF, mail, tie
from tiecast.models.model import Model
from tiecast.models.topics.topic_model import TopicModel
from tiecast.state.changelog import read_changes, read_log_end
from tiecast.state.keywords.shown import write_shown
from tiecast.state.model_keys import adopt
from tiecast.state.profiles import Keyword, read_popular, read_profiles
from tiecast.streams.propagate import scheduler

CHAIN = [f"p{number:03}" for number in range(60)]


def published_by(store, action):
    before = read_log_end(store)[1]
    action()
    end = read_log_end(store)[1]
    return read_changes(store, before, end).profiles if end != before else []


@pytest.fixture(params=["diffusion", "paper"])
def chain(request, pinned, feed, start):
    """Sixty people in a row, who have each written 1,000 words."""
    store = pinned(method=request.param)
    feed(store, [*map(tie, CHAIN, CHAIN[1:]), *(mail(one, [], {GAS: 1_000}) for one in CHAIN)])
    stage = start(store)
    drain(stage)
    return store, stage


def test_an_idle_stage_writes_nothing(chain):
    store, stage = chain
    before = store.redis.info("persistence")["rdb_changes_since_last_save"]
    assert not stage.step(wait=0.01)
    assert store.redis.info("persistence")["rdb_changes_since_last_save"] == before


def test_a_small_change_rewrites_only_its_author(chain, feed):
    store, stage = chain
    feed(store, [mail("p030", [], {GOLF: 1})])
    assert published_by(store, lambda: drain(stage)) == ["p030"]


def test_a_burst_costs_each_person_within_three_ties_one_recomputation(chain, feed):
    store, stage = chain
    for second in range(20):
        feed(store, [mail("p030", [], {GOLF: 1_000}, second)])
    before = stage.trackers.topics.recomputed
    assert sorted(published_by(store, lambda: drain(stage))) == CHAIN[27:34]
    assert stage.trackers.topics.recomputed - before <= 7


def test_in_a_long_round_whoever_acts_and_their_contacts_go_first(chain, feed, monkeypatch):
    store, stage = chain
    monkeypatch.setattr(scheduler, "_MOST_PER_SLICE", 6)
    feed(store, [mail(one, [], {GOLF: 50_000}) for one in CHAIN[5:26:7]])
    stage.step()
    feed(store, [mail("p050", [], {GOLF: 50_000})])
    published = published_by(store, stage.step)
    assert published[0] == "p050"
    assert len(published) == 6

    drain(stage)
    feed(store, [mail("p050", [], {GAS: 500_000})])
    assert published_by(store, stage.step)[:3] == ["p050", "p049", "p051"]


def test_a_model_switch_never_shows_a_missing_or_mixed_profile(new_store, feed, start, monkeypatch):
    monkeypatch.setattr(scheduler, "_MOST_PER_SLICE", 7)
    backwards = TopicModel(WORDS[::-1], sparse.eye_array(len(WORDS), format="csr"))
    old, new = model_of(LEARNED), Model(backwards, LEARNED)
    topics = {old.version: WORDS.index(GAS), new.version: WORDS[::-1].index(GAS)}
    store = new_store()
    store.atomically(lambda transaction: adopt(transaction, old))
    feed(store, [mail(one, [other], {GAS: 9}) for one, other in pairwise(CHAIN)])
    drain(start(store))
    store.atomically(lambda transaction: adopt(transaction, new))

    seen, stage = [], start(store)
    while stage.step():
        profiles = [*read_profiles(store, CHAIN), read_popular(store)]
        for profile in profiles:
            [interest] = profile.interests
            assert (interest.topic, interest.label) == (topics[profile.model], GAS)
            key = store.keys.public("topic", profile.model, str(interest.topic))
            assert store.redis.ttl(key) == -1
        seen.append({profile.model for profile in profiles})
        if len(seen) == 4:
            stage = start(store)  # a crash midway
    assert {old.version, new.version} in seen
    assert seen[-1] == {new.version}
    assert store.redis.ttl(store.keys.public("topic", old.version, "0")) > 0


def test_a_stream_gets_rests_between_rounds_and_a_lone_change_none(chain, feed, monkeypatch):
    (store, stage), rests = chain, []
    clock = count(time.monotonic() + 60, 0.01)
    monkeypatch.setattr(scheduler, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    stage.rest = rests.append
    for second in range(2):
        feed(store, [mail("p030", [], {GOLF: 1}, second)])
        stage.step()
    assert rests == [0, pytest.approx(0.05)]


def test_a_profile_carries_keywords_and_a_change_to_them_recomputes_nobody(chain):
    store, stage = chain
    before, keywords = stage.trackers.topics.recomputed, [Keyword("shadow stack", 0.5)]
    store.atomically(lambda transaction: write_shown(transaction, {"p001": keywords, "": keywords}))
    assert published_by(store, lambda: drain(stage)) == ["p001"]
    assert read_profiles(store, ["p001"])[0].keywords == read_popular(store).keywords == keywords
    assert stage.trackers.topics.recomputed == before
