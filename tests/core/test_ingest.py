import random
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis

from tests.core.history import (
    DAY,
    PEOPLE,
    everything_in,
    expected_summary,
    fetch,
    ingest,
    mail,
    pinned,
    random_events,
    summary,
)
from tiecast.errors import DeposedError
from tiecast.state.offsets import read_offsets
from tiecast.state.rejections import read_rejections
from tiecast.state.tallies import read_counts, read_today
from tiecast.streams.identity import Identities
from tiecast.streams.ingest.stage import Ingest
from tiecast.streams.replay import ingest_all


def assert_close(found, expected):
    assert found["declared"] == expected["declared"]
    assert found["ties"] == pytest.approx(expected["ties"], abs=1e-5)
    assert found["own"].keys() == expected["own"].keys()
    for person, vector in expected["own"].items():
        assert found["own"][person] == pytest.approx(vector, abs=2e-4)


@pytest.mark.parametrize("half_life", [None, 4])
@pytest.mark.parametrize("seed", range(4))
def test_shuffled_batches_equal_a_plain_computation(new_store, seed, half_life):
    events, draw = random_events(seed, ties_in_time=False), random.Random(seed)
    store = pinned(new_store(half_life=half_life))
    ingest(store, draw.sample(events, len(events)), draw.choice([5, 17, 200]))
    assert_close(summary(store), expected_summary(events, read_today(store), half_life))


@pytest.mark.parametrize("half_life", [None, 4])
@pytest.mark.parametrize("seed", range(3))
def test_order_and_resends_change_nothing_even_at_equal_times(new_store, seed, half_life):
    events, draw = random_events(seed), random.Random(seed)
    once, again = (pinned(new_store(half_life=half_life)) for _ in range(2))
    ingest(once, events)
    ingest(again, draw.sample(events * 2, 2 * len(events)), 7)
    assert summary(again) == summary(once)
    assert read_counts(again)["applied"] == read_counts(once)["applied"]


def test_workers_that_race_over_the_same_events_count_each_once(new_store):
    events = random_events(9, 200)
    alone, shared = pinned(new_store()), pinned(new_store())
    ingest(alone, events)
    orders = [random.Random(seed).sample(events, len(events)) for seed in range(3)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda order: ingest(shared, order, 20), orders))
    assert summary(shared) == summary(alone)


def test_a_message_with_an_id_repeats_by_id_sender_and_recipients(store):
    first = mail("ann", ["bob", "cyd"], "gas", id="m1")
    copy = mail("Ann", ["cyd", "Bob <bob>"], "gas, with a footer", time=5, id="m1")
    counts = ingest(store, [first, copy, first | {"recipients": ["dee"]}]).counts
    assert (counts["applied"], counts["repeated"]) == (2, 1)


def test_bulk_mail_gives_neither_ties_nor_content(store):
    ingest(pinned(store), [mail("ann", ["bob"], "gas", bulk=True)])
    assert summary(store) == {"ties": {}, "own": {}, "declared": {}}


def test_one_wrong_date_neither_expires_nor_swamps(new_store):
    store = pinned(new_store(half_life=30))
    usual = [mail("ann", ["bob"], "gas", time=100 * DAY + n) for n in range(9)]
    ingest(store, [*usual, mail("ann", ["bob"], "golf", time="2044-01-04")])
    assert summary(store)["ties"]["ann", "bob"] == 10
    assert summary(store)["own"]["ann"] == pytest.approx([0.9, 0.1, 0, 0], abs=1e-3)


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        (b"zebra", "malformed"),
        (b'{"type": "zebra", "time": 0}', "type"),
        (b'{"type": "email", "time": 0, "sender": "a", "text": "zebra"}', "recipients"),
        (b'{"type": "tie", "time": "zebra", "user": "a", "other": "b"}', "ISO 8601"),
        (b'{"type": "tie", "time": 1.7e12, "user": "a", "other": "b"}', "milliseconds"),
        (b'{"type": "tie", "time": 0, "user": " ", "other": "b"}', "`user` is empty"),
        (b'{"type": "tie", "time": 0, "user": "zebra\xff", "other": "b"}', "UTF-8"),
        (b'{"type": "tie", "time": 0, "user": "a", "other": "b", "count": 0}', "count"),
        (b'{"type": "profile", "time": 0, "user": "a", "role": "zebra"}', "role"),
        (b'{"type": "file", "time": 0, "user": "a", "file": "zebra"}', "public"),
        (b'{"type": "forget", "time": 0, "user": "' + b"zebra" * 300 + b'"}', "length"),
        (b'{"zebra": ' + b"[" * 100_000, "nested"),
        (b"zebra" * 900_000, "larger"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_invalid_event_is_recorded_without_its_text_and_spares_its_batch(store, payload, cause):
    ingest(store, [mail("ann", ["bob"]), payload, mail("ann", ["cyd"])])
    [rejection] = read_rejections(store)
    assert (rejection.source, rejection.place) == ("events", 1)
    assert cause in rejection.cause
    assert read_counts(store)["applied"] == 2
    assert "zebra" not in everything_in(store)


def test_no_running_text_reaches_redis(store):
    ingest(store, [mail("ann", ["bob"], "zebra quietly acquires walrus", subject="merger rumour")])
    stored = everything_in(store)
    assert "walrus" in stored
    assert stored.index("acquires") < stored.index("merger") < stored.index("zebra")


def test_offsets_commit_with_their_batch_and_a_deposed_worker_writes_nothing(store):
    old, new = (Ingest(store, Identities(store), 2) for _ in range(2))
    assert old.claim(["mail/0"]) == {"mail/0": None}
    events = [mail("ann", ["bob"], time=time) for time in range(5)]
    old.apply([fetch(events[:3], 10, "mail/0")._replace(next_offset=13)])
    assert new.claim(["mail/0"]) == {"mail/0": 13}
    with pytest.raises(DeposedError):
        old.apply([fetch(events[3:], 13, "mail/0")._replace(next_offset=15)])
    assert (read_offsets(store), read_counts(store)["applied"]) == ({"mail/0": 13}, 3)


def test_a_repeat_in_the_middle_of_a_batch_takes_no_new_event_along(store):
    events = [mail("ann", ["bob"], time=time) for time in range(5)]
    ingest(store, events[2:3])
    counts = ingest(store, events).counts
    assert (counts["applied"], counts["repeated"]) == (4, 1)
    assert summary(store)["ties"]["ann", "bob"] == 5


@pytest.mark.parametrize("fork", [False, True])
def test_a_replay_of_many_chunks_equals_one_batch(new_store, fork):
    events = random_events(4, 200)
    events[150:150] = [dict(type="forget", time=0, user=PEOPLE[0]), b"{", *events[140:150], b"["]
    whole, cut = pinned(new_store()), pinned(new_store())
    expected = ingest(whole, events)
    chunks = (fetch(events[at : at + 9], at)[:3] for at in range(0, len(events), 9))
    outcome = ingest_all(cut, Identities(cut), chunks, fork=fork)
    assert summary(cut) == summary(whole)
    assert outcome.first_rejections == expected.first_rejections
    assert outcome.counts["applied"] == expected.counts["applied"]


@pytest.mark.parametrize("fork", [False, True])
def test_after_a_chunk_fails_no_later_one_is_committed(store, monkeypatch, fork):
    apply = Ingest.apply

    def fail_at_third(self, fetches, turn):
        if fetches[0].places[0] == 2:
            raise redis.ConnectionError
        return apply(self, fetches, turn)

    monkeypatch.setattr(Ingest, "apply", fail_at_third)
    chunks = [fetch([mail("ann", ["bob"], time=at)], at)[:3] for at in range(9)]
    with pytest.raises(redis.ConnectionError):
        ingest_all(store, Identities(store), chunks, fork=fork)
    assert read_counts(store)["applied"] == 2
