import time

import pytest
from msgspec.structs import replace

from tests.core.history import DAY, ingest, mail, random_events
from tiecast.errors import DeposedError
from tiecast.state.changelog import Changes, request_purge
from tiecast.state.progress import read_progress, unsettled_stages
from tiecast.state.redis import transaction
from tiecast.state.redis.store import write_store_settings
from tiecast.streams import follower
from tiecast.streams.follower import Follower, follower_class


class Recorder(Follower):
    name = "propagate"
    busy = False

    def __init__(self, store, parts=None):
        super().__init__(store, live=True, parts=parts)
        self.calls = []
        self.claim()
        self.step()

    def rebuild(self):
        self.calls.append(("rebuild", self.today))

    def absorb(self, changes):
        self.calls.append(changes.ties)

    def work(self):
        return self.busy


def test_a_follower_that_fell_behind_the_log_rebuilds(store, monkeypatch):
    monkeypatch.setattr(transaction, "MAX_LOG_BYTES", 100)
    stage = Recorder(store)
    ingest(store, [mail("ann", ["bob"])])
    stage.step()
    ingest(store, [mail("ann", ["cyd"], time=second) for second in range(20)], batch_size=1)
    stage.step()
    assert stage.calls == [("rebuild", 0), [("ann", "bob")], ("rebuild", 0)]


def test_a_deposed_follower_cannot_commit(store):
    old, _ = Recorder(store), Recorder(store)
    with pytest.raises(DeposedError):
        old.transaction().commit()


def test_new_days_do_not_restart_a_busy_follower_and_it_settles_on_the_last(new_store):
    stage = Recorder(store := new_store(half_life=30))
    stage.busy = True
    for day in 1, 2, 3:
        ingest(store, [mail("ann", ["bob"], time=day * DAY)])
        stage.step()
    assert stage.calls[1:] == [[("ann", "bob")]] * 3
    stage.busy = False
    stage.step()
    assert stage.name in unsettled_stages(store)
    stage.step()
    assert stage.calls[-1] == ("rebuild", 3)
    assert stage.name not in unsettled_stages(store)


@pytest.mark.parametrize("name", ["tags", "propagate", "catalogue"])
def test_a_stage_that_never_settles_still_shows_that_old_changes_are_done(store, monkeypatch, name):
    monkeypatch.setattr(follower, "_SECONDS_BETWEEN_REPORTS", 0)
    stage = follower_class(name)(store, live=True)
    work = stage.work
    stage.work = lambda: work() or True
    stage.claim()
    ingest(store, random_events(0))
    stage.step()
    first_changes_made = time.time()
    for seed in range(1, 6):
        ingest(store, random_events(seed, 10))
        stage.step()
        stage.step()
    progress = read_progress(store)[1][name]
    assert progress.pending
    assert progress.since > first_changes_made


def announce(store, **changes):
    store.atomically(lambda transaction: transaction.announce(Changes(**changes)))


def test_a_new_owner_is_told_what_the_last_one_had_not_finished(store):
    first = Recorder(store)
    assert first.missed is None
    announce(store, own=["ann"])
    first.step()
    first.busy = True
    announce(store, own=["bob"])
    first.step()
    announce(store, own=["cy"])
    assert Recorder(store).missed.own == ["bob", "cy"]

    store.atomically(lambda transaction: transaction.start_generation())
    assert Recorder(store).missed is None


def test_a_divided_stage_is_as_far_as_its_slowest_part(store):
    first = Recorder(store, parts=range(6))
    assert "propagate" in unsettled_stages(store)
    second = Recorder(store, parts=range(6, 12))
    announce(store, own=["ann"])
    for stage, is_unsettled in (first, True), (second, False):
        stage.report({"published": 2})
        stage.step()
        assert ("propagate" in unsettled_stages(store)) == is_unsettled
    assert read_progress(store)[1]["propagate"].facts["published"] == 4

    Recorder(store, parts=[7])
    first.transaction().commit()
    with pytest.raises(DeposedError):
        second.transaction().commit()


def test_a_setting_restarts_only_a_stage_that_uses_it(store):
    stage = Recorder(store)
    stage.settings_used = ["method"]
    for change, call in ({"min_support": 5}, []), ({"method": "paper"}, ("rebuild", 0)):
        transaction = store.transaction()
        write_store_settings(transaction, replace(store.settings, **change))
        transaction.announce(Changes(settings=True))
        transaction.commit()
        stage.step()
        assert stage.calls[-1] == call


def test_a_forgotten_name_leaves_the_log_once_every_stage_has_read_it(store):
    stage = Recorder(store)
    announce(store, own=["ann"])
    transaction = store.transaction()
    transaction.announce(Changes(forgotten=["ann"]))
    request_purge(transaction)
    transaction.commit()
    assert store.redis.xlen(store.keys.changes) == 2
    stage.step()
    assert store.redis.xlen(store.keys.changes) == 0

    announce(store, own=["bob"])
    stage.step()
    assert store.redis.xlen(store.keys.changes) == 1
    assert [call for call in stage.calls if call] == [("rebuild", 0)]


@pytest.mark.logs_errors
def test_a_change_that_cannot_be_absorbed_costs_one_rebuild(store):
    stage = Recorder(store)
    stage.absorb = lambda changes: 1 / 0
    announce(store, own=["ann"])
    assert stage.step()
    assert not stage.step()
    assert stage.calls == [("rebuild", 0)] * 2
