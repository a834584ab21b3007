import pytest

from tiecast.streams.kafka.worker.pacing import BACKLOG, Pacer


@pytest.mark.parametrize(
    ("lag", "worked", "rested"), [(BACKLOG, 0.25, 0), (BACKLOG + 1, 0.25, 5), (10**9, 60, 10)]
)
def test_stage_rests_only_during_a_backlog_and_never_for_good(store, lag, worked, rested):
    store.redis.hset(store.keys.private("lag"), mapping={"a/0": lag - 1, "a/1": 1})
    steps = []
    pacer = Pacer(store, steps.append, clock=lambda: sum(steps))
    steps.append(worked)
    pacer.give_way()
    assert sum(steps[1:]) == pytest.approx(rested, abs=0.11)
