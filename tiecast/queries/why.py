"""Where an interest comes from, by the same operator that inferred it.

A neighbour k gives influence(k, i) * observed[k, topic] to person i. Sharpening and normalising
scale a topic as a whole, so the neighbours' shares of it are those of this sum.
"""

import numpy as np
from msgspec.structs import replace

from tiecast.models.arrays import Floats, Indices
from tiecast.models.propagation.blend import blend
from tiecast.models.propagation.propagation import Propagation
from tiecast.models.propagation.rows import Rows
from tiecast.queries.paths import StrongestPaths
from tiecast.queries.results import Explanation, Source
from tiecast.streams.propagate.mirror import Mirror


def trace(mirror: Mirror, outline: Explanation, wanted: slice) -> Explanation:
    """Work out the shares of an outline's topic or term, and name the largest sources."""
    names = mirror.people.names
    if outline.term is None:
        channel, column = mirror.topics, outline.topic
    else:
        channel, column = mirror.terms, mirror.term_names.index.get(outline.term)
    nothing = replace(outline, own=0.0, popular=0.0, others=0.0, named=True)
    if column is None or outline.person not in mirror.people.index:
        return nothing
    if outline.topic in mirror.consent.hidden_topics(outline.person):
        return nothing
    person = np.array([mirror.people.index[outline.person]])
    if outline.term is not None and channel.own.sizes(person)[0]:
        # Declared terms are published as they are, with nothing inferred among them.
        return replace(nothing, own=float(column in channel.own.take(person).indices))

    influence = channel.influence(person)
    inferred = channel.infer(person, influence)
    own, borrowed = _sides(channel, person, inferred.vectors(channel.popular), column)
    if not own + borrowed:
        return replace(nothing, popular=outline.popular)
    sources = influence.nodes
    contributions = influence.values[:, 0] * _column(channel.observed, sources, column)
    prior = inferred.priors[0] * channel.popular[column]
    scale = borrowed and borrowed / (own + borrowed) / (contributions.sum() + prior)

    given = np.flatnonzero(contributions * scale)
    largest = given[np.lexsort((sources[given], -contributions[given]))][wanted]
    routes = StrongestPaths(int(person[0]), channel.transitions.inward, channel.transitions.outward)
    named = [
        Source(names[source], _rounded(part * scale), [names[k] for k in routes.path(source)[::-1]])
        for source, part in zip(sources[largest].tolist(), contributions[largest], strict=True)
    ]
    return replace(
        nothing,
        own=_rounded(own / (own + borrowed)),
        popular=_rounded(prior * scale),
        sources=named,
        others=_rounded((contributions.sum() - contributions[largest].sum()) * scale),
    )


def _sides(
    channel: Propagation, person: Indices, inferred: Floats, column: int
) -> tuple[float, float]:
    """The own and the inferred part of a score. The blend is linear, so zeros leave one part."""
    own, words = channel.own.take(person), channel.evidence[person]
    whole, borrowed = (blend(rows, words, inferred)[0, column] for rows in (own, own * 0))
    return whole - borrowed, borrowed


def _column(rows: Rows, people: Indices, column: int) -> Floats:
    slots = rows.find(people, np.full(len(people), column))
    values = np.zeros(len(people))
    values[slots >= 0] = rows.values[slots[slots >= 0]]
    return values


def _rounded(share: float) -> float:
    return round(max(float(share), 0.0), 6)
