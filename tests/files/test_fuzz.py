"""The fuzz targets, on a few seeded changes of their seeds. Each holds its own assertions."""

import random

import pytest

from fuzz.targets import TARGETS

AWKWARD = [b"\0", b"\r", b"\n", b"\xff", b'"', b"<", b"=?", b"&#", b"9" * 5_000, b"\xed\xa0\x80"]


def changed(seed, draw):
    for _ in range(draw.randint(1, 4)):
        start, other = draw.randrange(len(seed) + 1), draw.randrange(len(seed) + 1)
        piece = draw.choice([*AWKWARD, b"", seed[other : other + 30] * draw.choice([1, 50])])
        seed = seed[:start] + piece + seed[start + draw.choice([0, 1, 8]) :]
    return seed


@pytest.mark.parametrize("name", TARGETS)
def test_damaged_input_is_read_or_refused_with_a_cause(name):
    draw, seeds = random.Random(0), TARGETS[name].seeds()
    assert seeds
    for _ in range(100):
        TARGETS[name].run(changed(draw.choice(seeds), draw))
