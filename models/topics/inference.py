"""Variational inference for LDA (Blei, Ng and Jordan, 2003), compiled, sparse and repeatable.

Each round shares every word w among the topics k, and then adds up the shares:

    phi_wk = p(w | k) exp(digamma(gamma_k)) / (the same, summed over k)
    gamma_k = prior + sum over w of count_w phi_wk

Here a word brings only its likeliest topics, and a topic leaves the document once its share is
negligible, so the cost does not grow with the number of topics. The start is fixed and the
arithmetic is plain IEEE in a fixed order: a document gets the same weights in any batch.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tiecast.models.compiled import kernel

SCALE = 1_024  # weights are whole numbers of 1/SCALE words, so their sums do not depend on order
UNKNOWN_WORD = 1e-6  # the probability that a fit gives to a word which the model cannot explain

_MAX_ROUNDS = 12
_SETTLED = 0.01  # the share of a document's words that may still move in the last round
_NEGLIGIBLE = 0.1  # words


class Inference(NamedTuple):
    weights: sparse.csr_array  # documents x topics: gamma less the prior, in 1/SCALE words
    fit: NDArray[np.float64]  # log-likelihood per word, unknown words included; 0 if empty


def infer(
    counts: sparse.csr_array,
    sizes: NDArray[np.int64],
    likelihoods: sparse.csr_array,
    prior: float,
) -> Inference:
    """Weigh documents x terms `counts`, given p(term | topic) as terms x topics `likelihoods`."""
    documents, topics = counts.shape[0], likelihoods.shape[1]
    choices = np.diff(likelihoods.indptr).take(counts.indices)
    links = np.diff(np.concatenate([[0], np.cumsum(choices)])[counts.indptr])
    room, longest = np.minimum(links, topics).sum(), links.max(initial=0) + 1
    bounds = np.zeros(documents + 1, np.int64)
    chosen, weights = np.empty(room, np.int64), np.empty(room, np.int64)
    explained = np.zeros(documents)
    _infer(
        *(counts.indptr, counts.indices, counts.data, prior),
        *(likelihoods.indptr, likelihoods.indices, likelihoods.data),
        *(np.empty(longest, np.uint32), np.empty(longest), np.empty(longest, np.int64)),
        *(np.empty(topics + 1, np.uint32), np.zeros((3, topics))),
        *(bounds, chosen, weights, explained),
    )
    matrix = sparse.csr_array(
        (weights[: bounds[-1]].copy(), chosen[: bounds[-1]].copy(), bounds), (documents, topics)
    )
    matrix.sort_indices()
    return Inference(matrix, explained / np.maximum(sizes, 1) + np.log(UNKNOWN_WORD) * (sizes > 0))


@kernel(error_model="numpy")
def _infer(
    document_bounds: NDArray[np.int32],
    terms: NDArray[np.int32],
    counts: NDArray[np.int64],
    prior: float,
    term_bounds: NDArray[np.int32],
    term_topics: NDArray[np.int32],
    term_likelihoods: NDArray[np.float32],
    link_topics: NDArray[np.uint32],
    link_likelihoods: NDArray[np.float64],
    link_ends: NDArray[np.int64],
    active: NDArray[np.uint32],
    scratch: NDArray[np.float64],
    bounds: NDArray[np.int64],
    chosen: NDArray[np.int64],
    weights: NDArray[np.int64],
    explained: NDArray[np.float64],
) -> None:
    """A link joins one of the document's words to one topic that may have produced it."""
    shares, exp_digammas, previous = scratch[0], scratch[1], scratch[2]
    filled = 0
    for document in range(len(explained)):
        first = document_bounds[document]
        length = document_bounds[document + 1] - first
        links = alive = 0
        size = 0.0
        for word in range(length):
            term = terms[first + word]
            size += counts[first + word]
            for entry in range(term_bounds[term], term_bounds[term + 1]):
                topic = np.uint32(term_topics[entry])
                link_topics[links], link_likelihoods[links] = topic, term_likelihoods[entry]
                links += 1
                active[alive] = topic
                alive += exp_digammas[topic] == 0
                exp_digammas[topic] = 1.0
            link_ends[word] = links

        for round_ in range(_MAX_ROUNDS):
            # Share out each word, and close up its links over those to topics that have left.
            link = kept = 0
            for word in range(length):
                start, total = kept, 0.0
                while link < link_ends[word]:
                    topic, likelihood = link_topics[link], link_likelihoods[link]
                    link_topics[kept], link_likelihoods[kept] = topic, likelihood
                    total += likelihood * exp_digammas[topic]
                    kept += exp_digammas[topic] > 0
                    link += 1
                link_ends[word] = kept
                portion = counts[first + word] / total
                for place in range(start, kept):
                    shares[link_topics[place]] += portion * link_likelihoods[place]

            moved, staying = 0.0, 0
            for place in range(alive):
                topic = active[place]
                share = shares[topic] * exp_digammas[topic]
                moved += abs(share - previous[topic])
                gamma = share + prior
                # Within 0.03 of exp(digamma(gamma)), without a library's own rounding.
                exp_digamma = gamma * gamma * gamma / (gamma * gamma + 0.5 * gamma + 0.25)
                stays = share > _NEGLIGIBLE or round_ == 0
                exp_digammas[topic] = (gamma if round_ == 0 else exp_digamma) * stays
                shares[topic], previous[topic] = 0.0, share * stays
                active[staying] = topic
                staying += stays
            alive = staying
            if moved <= _SETTLED * size:
                break

        total = 0.0
        for place in range(alive):
            total += previous[active[place]]
        link = 0
        for word in range(length):
            likelihood = 0.0
            while link < link_ends[word]:
                likelihood += link_likelihoods[link] * previous[link_topics[link]]
                link += 1
            explained[document] += counts[first + word] * np.log(
                1 + likelihood / (total * UNKNOWN_WORD)
            )
        for place in range(alive):
            topic = active[place]
            chosen[filled], weights[filled] = (
                topic,
                int(previous[topic] / total * size * SCALE + 0.5),
            )
            filled += weights[filled] > 0
            exp_digammas[topic] = previous[topic] = 0.0
        bounds[document + 1] = filled
