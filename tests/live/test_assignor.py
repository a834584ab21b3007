import random
from collections import Counter

import pytest

from tiecast.streams.kafka.worker.assignor import place_stages

STAGES = ["catalogue", "propagate", "tags", "train"]


@pytest.mark.parametrize("seed", range(20))
def test_each_offered_stage_gets_a_willing_owner(seed):
    draw = random.Random(seed)
    offers = {f"w{n}": set(draw.sample(STAGES, draw.randint(0, 4))) for n in range(4)}
    held = {worker: set(draw.sample(STAGES, 2)) for worker in offers}
    owners = place_stages(offers, held)
    assert owners.keys() == set().union(*offers.values())
    assert all(stage in offers[worker] for stage, worker in owners.items())


def test_stages_spread_over_new_workers_and_propagate_stays():
    offers = dict.fromkeys("abcd", frozenset(STAGES))
    owners = place_stages(offers, held={"c": set(STAGES)})
    assert set(Counter(owners.values()).values()) == {1}
    assert owners["propagate"] == "c"
