import time

import pytest

from tests.core.history import DAY, ingest, mail, random_events
from tiecast.errors import DeposedError
from tiecast.state.progress import read_progress, unsettled_stages
from tiecast.state.redis import transaction
from tiecast.streams import follower
from tiecast.streams.follower import Follower, follower_class


class Recorder(Follower):
    name = "propagate"
    busy = False

    def __init__(self, store):
        super().__init__(store, live=True)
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
