"""A person's contacts, and the ties among them."""

from collections import defaultdict
from itertools import permutations

from scipy import sparse

from tiecast.models.propagation.methods import strengths
from tiecast.queries.errors import needing
from tiecast.queries.results import Link, Tie
from tiecast.state.redis.store import Store
from tiecast.state.tallies import read_fading_day
from tiecast.state.ties import read_contacts, read_sent


def find_ties(store: Store, person: str, wanted: slice) -> list[Tie]:
    """Strongest first."""
    with needing("ties"):
        contacts = read_contacts(store, person, read_fading_day(store))
    ordered = sorted(contacts.items(), key=lambda contact: -sum(contact[1]))
    # Strength depends on the strongest tie, so the star includes all before the page.
    counts = [sum(both) for _, both in ordered[: wanted.stop]]
    star = sparse.csr_array([[0, *counts]], dtype=float)
    star.resize(len(counts) + 1, len(counts) + 1)
    strength = strengths(star)[[0]].toarray()[0, 1:].tolist()
    return [
        Tie(other, round(one, 6), sent + received, sent, received)
        for (other, (sent, received)), one in zip(ordered[wanted], strength[wanted], strict=True)
    ]


def find_links(store: Store, people: list[str]) -> list[Link]:
    pairs = list(permutations(people, 2))
    counts: dict[tuple[str, str], float] = defaultdict(float)
    for pair, count in zip(pairs, read_sent(store, pairs, read_fading_day(store)), strict=True):
        counts[min(pair), max(pair)] += count
    return [Link(a, b, count) for (a, b), count in counts.items() if count]
