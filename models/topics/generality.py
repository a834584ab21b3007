"""Words and topics that say little about anyone: general words, and vague or everyone's topics.

A small corpus cannot tell them from its subjects, and so has none.
"""

from itertools import combinations, pairwise

import numpy as np
from scipy import sparse

from tiecast.models.arrays import Floats, Indices, Mask
from tiecast.models.topics.gibbs import GibbsSampler
from tiecast.models.topics.sampling import as_shares

_DOCUMENTS_TO_TELL_WORDS, _LEAST_TERMS = 300, 60
# A rough model with too many topics would split subjects, and find all their words general.
_ROUGH_TOPICS, _TERMS_PER_ROUGH_TOPIC = (3, 100), 40
_ROUGH_SWEEPS, _ROUGH_ALPHA, _ROUGH_BETA = 15, 0.1, 0.05
_LEAST_AGREEMENT = 0.08
_MOST_GENERAL_USES, _MOST_GENERAL_TERMS = 0.3, 0.2

_DOCUMENTS_TO_TELL_TOPICS, _LEAST_TOPICS = 2_000, 20
_TOP_WORDS, _LEADING_WORDS, _DOCUMENTS_FOR_COHERENCE = 10, 4, 80_000
_COHERENT, _MOST_VAGUE = 0.28, 0.4  # an NPMI, and a share of the topics
_REGULAR_WRITER, _LEAST_WRITERS = 10, 20  # documents, and people
_EVERYONES = 0.5  # how even regular writers' shares are: 1 if equal, 1/n if one in n has it all
# To stand out: this many times the usual share and more than most writers have, or half of all.
_TIMES_USUAL, _MOST_WRITERS, _HIGHEST_FLOOR = 5, 0.95, 0.5
NEVER = 2.0


def general_terms(counts: sparse.csr_array, writers: Indices, thinned: sparse.csr_array) -> Mask:
    """Words such as "problem", whose documents have little else in common, and which anyone uses.

    Left in, they form topics of their own and glue small subjects together.
    """
    general = np.zeros(counts.shape[1], np.bool_)
    if thinned.shape[0] < _DOCUMENTS_TO_TELL_WORDS or len(general) < _LEAST_TERMS:
        return general
    present, agreement = counts.astype(bool).astype(np.float64), _agreement(thinned)
    uses = present.sum(axis=0)
    ranks = _ranks(agreement) - _ranks(_spread(present, writers))
    order = np.argsort(ranks, kind="stable")
    order = order[agreement[order] < _LEAST_AGREEMENT][: int(_MOST_GENERAL_TERMS * len(order))]
    general[order[np.cumsum(uses[order]) <= _MOST_GENERAL_USES * uses.sum()]] = True
    return general


def topic_floors(
    top_terms: list[list[int]],
    counts: sparse.csr_array,
    weights: sparse.csr_array,
    writers: Indices,
) -> list[float]:
    """For each topic, the share of a person's interests from which a profile shows it."""
    if counts.shape[0] < _DOCUMENTS_TO_TELL_TOPICS or len(top_terms) < _LEAST_TOPICS:
        return []
    floors = np.zeros(len(top_terms))
    regular = np.flatnonzero(np.bincount(writers) >= _REGULAR_WRITER)
    if len(regular) >= _LEAST_WRITERS:
        shares = as_shares(_by_writer(writers) @ weights)
        usual = shares[regular].mean(axis=0)
        everyones = np.flatnonzero(shares[regular].sqrt().mean(axis=0) ** 2 > _EVERYONES * usual)
        high = np.quantile(shares[:, everyones].toarray(), _MOST_WRITERS, axis=0)
        floors[everyones] = np.maximum(_TIMES_USUAL * usual[everyones], high).clip(
            max=_HIGHEST_FLOOR
        )
    scores = coherence(top_terms, counts[:: -(-counts.shape[0] // _DOCUMENTS_FOR_COHERENCE)])
    floors[scores < min(_COHERENT, np.quantile(scores, _MOST_VAGUE))] = NEVER
    return [float(floor) for floor in floors.round(4)]


def coherence(top_terms: list[list[int]], counts: sparse.csr_array) -> Floats:
    """For each topic, gensim's mean NPMI of its top words, by the documents that share them.

    A small subject has few words of its own, so its leading words alone may speak for it.
    """
    from gensim.topic_coherence.direct_confirmation_measure import log_ratio_measure
    from gensim.topic_coherence.probability_estimation import p_boolean_document

    is_used = counts.count_nonzero(axis=0) > 0
    tops = [[term for term in terms if is_used[term]][:_TOP_WORDS] for terms in top_terms]
    pairs = [
        list(combinations(terms[:n], 2)) for n in (_TOP_WORDS, _LEADING_WORDS) for terms in tops
    ]
    ones = [(term, 1) for term in range(counts.shape[1])]
    words = [ones[term] for term in counts.indices.tolist()]
    documents = (words[start:end] for start, end in pairwise(counts.indptr.tolist()))
    scored = [some for some in pairs if some]
    scores = np.zeros(len(pairs))
    scores[list(map(bool, pairs))] = log_ratio_measure(
        scored, p_boolean_document(documents, scored), normalize=True
    )
    return np.asarray(scores.reshape(2, -1).max(axis=0))


def _agreement(counts: sparse.csr_array) -> Floats:
    """For each term, the mean cosine between two of its documents, in a rough model's topics."""
    topics = int(np.clip(counts.shape[1] // _TERMS_PER_ROUGH_TOPIC, *_ROUGH_TOPICS))
    sampler = GibbsSampler(counts, topics, seed=0)
    for _ in range(_ROUGH_SWEEPS):
        sampler.sweep(_ROUGH_ALPHA, _ROUGH_BETA)
    units = as_shares(sampler.document_counts()).toarray()
    units -= units.mean(axis=0)
    units /= np.maximum(np.linalg.norm(units, axis=1, keepdims=True), 1e-9)
    present = counts.astype(bool).astype(np.float64)
    uses = present.sum(axis=0)
    sums = ((present.T @ units) ** 2).sum(axis=1) - uses
    return np.asarray(np.divide(sums, uses * (uses - 1), out=np.ones(len(uses)), where=uses > 1))


def _spread(present: sparse.csr_array, writers: Indices) -> Floats:
    """For each term, its writers over the number that chance would give it."""
    by_writer = _by_writer(writers) @ present
    sizes, people = np.unique(by_writer.sum(axis=1) / present.sum(), return_counts=True)
    uses, places = np.unique(present.sum(axis=0), return_inverse=True)
    expected = -np.expm1(-np.outer(uses, sizes)) @ people
    return np.asarray(by_writer.count_nonzero(axis=0) / np.maximum(expected[places], 1))


def _by_writer(writers: Indices) -> sparse.csr_array:
    """People x documents."""
    return sparse.csr_array((np.ones(len(writers)), (writers, np.arange(len(writers)))))


def _ranks(values: Floats) -> Indices:
    return np.searchsorted(np.sort(values), values)
