import random
from collections import Counter
from types import SimpleNamespace

import pytest

from tiecast.streams.kafka.broker import Broker
from tiecast.streams.kafka.worker.assignor import Assignor, place_stages

STAGES = ["catalogue", "propagate", "tags", "train"]


@pytest.mark.parametrize("seed", range(20))
def test_each_offered_stage_gets_a_willing_owner(seed):
    draw = random.Random(seed)
    offers = {f"w{n}": set(draw.sample(STAGES, draw.randint(0, 4))) for n in range(4)}
    owned = {worker: set(draw.sample(STAGES, 2)) for worker in offers}
    owners = place_stages(offers, owned)
    assert owners.keys() == set().union(*offers.values())
    assert all(stage in offers[worker] for stage, worker in owners.items())


def test_stages_spread_over_new_workers_and_propagate_stays():
    offers = dict.fromkeys("abcd", frozenset(STAGES))
    owners = place_stages(offers, owned={"c": set(STAGES)})
    assert set(Counter(owners.values()).values()) == {1}
    assert owners["propagate"] == "c"


@pytest.mark.parametrize("workers", [1, 2, 3])
def test_the_partitions_of_propagate_go_to_as_many_workers_as_offer_it(workers):
    broker = Broker("127.0.0.1:1")
    assignor, divided = Assignor(broker, 1, embedded=False), broker.stage_topic("propagate")
    cluster = SimpleNamespace(partitions_for_topic=lambda one: {0, 1} if one == divided else {0})
    members = dict.fromkeys("abc"[:workers], assignor.metadata(map(broker.stage_topic, STAGES)))
    members["ingester"] = assignor.metadata(broker.event_topics)
    shares = assignor.assign(cluster, members)
    parts = [dict(share.assignment).get(divided) for share in shares.values()]
    assert sorted(filter(None, parts)) == ([[0], [1]] if workers > 1 else [[0, 1]])
    assert {share.user_data for share in shares.values()} == {b"2"}
