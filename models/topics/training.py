"""Learns topics: a Gibbs sampler finds a start, and gensim's variational Bayes finishes."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from tiecast.models.topics.corpus import Corpus, choose_vocabulary
from tiecast.models.topics.gensim_form import as_gensim, as_lists
from tiecast.models.topics.gibbs import GibbsSampler
from tiecast.models.topics.held_out import held_out_rows
from tiecast.models.topics.postprocess import (
    merge_topics,
    sharpened,
    without_idle_topics,
    without_traces,
)
from tiecast.models.topics.sampling import balance
from tiecast.models.topics.topic_model import TopicModel
from tiecast.models.topics.vocabulary import Vocabulary

MOST_AUTOMATIC_TOPICS = 200
_FEW_DOCUMENTS = 50
_LEAST_WORDS, _WORDS_PER_TOPIC = 1_200_000, 2_500  # how much text to learn from, if there is more
_LEAST_DOCUMENTS, _DOCUMENTS_PER_TOPIC = 80_000, 125

# Both priors start wide and narrow as the sweeps go: the sampler settles far sooner and better.
_FIRST_ALPHA_SUM, _FIRST_BETA = 20.0, 0.1
_ALPHA, _BETA = 0.04, 0.02
_STEPS, _FEWEST_SWEEPS, _MOST_SWEEPS = 10_000_000, 50, 200
_AVERAGED_SWEEPS = 5

_PRIOR = 0.05
_GENSIM_BUDGET = 20_000_000  # documents times topics
_GENSIM_ROUNDS = 20
_GENSIM_SHARE = 0.9  # the start keeps the rest, so that no term or topic is left with nothing


def documents_needed(topics: int | None) -> int:
    """A larger sample than this would only be thinned again."""
    return max(_LEAST_DOCUMENTS, _DOCUMENTS_PER_TOPIC * (topics or 0))


def automatic_size(documents: int) -> int:
    """The most topics that a corpus gets unless told. Those that split a subject are then joined.

    >>> [automatic_size(documents) for documents in (100, 1_000, 100_000)]
    [29, 58, 200]
    """
    return min(10 + round(3 * documents**0.4), MOST_AUTOMATIC_TOPICS)


def train_topics(
    corpus: Corpus,
    topics: int | None,
    min_writers: int,
    on_progress: Callable[[float], None] = lambda share: None,
) -> TopicModel | None:
    """The same corpus gives the same model. None if it has no word that may be learned."""
    vocabulary = choose_vocabulary(corpus, min_writers)
    if not len(vocabulary):
        return None
    counts = training_counts(corpus, vocabulary, topics)
    if len(corpus.bags) <= _FEW_DOCUMENTS:
        learned = _refined(counts, _clustered(counts, topics))
    else:
        size = min(automatic_size(len(corpus.bags)), counts.shape[0])
        learned = sharpened(_refined(counts, _sampled(counts, topics, size, on_progress)))
    on_progress(1.0)
    return TopicModel(
        vocabulary.words, without_idle_topics(without_traces(learned), topics), _PRIOR
    )


def training_counts(corpus: Corpus, vocabulary: Vocabulary, topics: int | None) -> sparse.csr_array:
    """Documents x terms: what is learned from, once thinned and without the held-out documents."""
    wanted = np.ones(len(corpus.bags), np.bool_)
    wanted[held_out_rows(corpus.bags)] = False
    words = max(_LEAST_WORDS, _WORDS_PER_TOPIC * (topics or 0))
    return balance(vocabulary.count(corpus.bags), corpus.private, wanted, words)


def _clustered(counts: sparse.csr_array, topics: int | None) -> sparse.csr_array:
    """Terms x topics, from groups of like documents. On so few, a sampler would be mostly noise."""
    labels = merge_topics(counts, sparse.eye_array(counts.shape[0], format="csr"), topics)
    return sparse.csr_array(counts.T @ np.eye(labels.max() + 1)[labels])


def _sampled(
    counts: sparse.csr_array, topics: int | None, size: int, on_progress: Callable[[float], None]
) -> sparse.csr_array:
    """Terms x topics. Spare topics, joined later, keep two subjects from getting stuck in one."""
    sampler = GibbsSampler(counts, min(max(size, topics), 2 * topics) if topics else size, seed=0)
    sweeps = int(np.clip(_STEPS // counts.sum(), _FEWEST_SWEEPS, _MOST_SWEEPS))
    cooling, settling = sweeps * 3 // 4, sweeps - _AVERAGED_SWEEPS
    alphas = np.geomspace(np.clip(_FIRST_ALPHA_SUM / sampler.size, _ALPHA, 0.2), _ALPHA, cooling)
    betas = np.geomspace(_FIRST_BETA, _BETA, cooling)
    drawn = []
    for sweep in range(sweeps):
        if sweep == cooling and sampler.size != topics:
            labels = merge_topics(counts, sampler.document_counts(), topics)
            sampler.relabel(labels, int(labels.max()) + 1)
        sampler.sweep(alphas[min(sweep, cooling - 1)], betas[min(sweep, cooling - 1)])
        if sweep >= settling:
            drawn.append(sampler.term_counts())
        on_progress(0.7 * (sweep + 1) / sweeps)
    return sum(drawn[1:], drawn[0]) / len(drawn)


def _refined(counts: sparse.csr_array, start: sparse.csr_array) -> sparse.csr_array:
    """One pass of gensim's online variational Bayes (Hoffman, Blei and Bach, 2010) from `start`.

    Its batch is the whole corpus, or with many topics a share of it that weighs as that share.
    """
    from gensim.models.ldamodel import LdaState

    documents, topics = counts.shape[0], start.shape[1]
    batch = counts[:: -(-documents * topics // _GENSIM_BUDGET)]
    model = as_gensim(start, _PRIOR, _BETA, iterations=_GENSIM_ROUNDS)
    model.state.numdocs = documents
    gathered = LdaState(model.eta, model.state.sstats.shape)
    model.do_estep(as_lists(batch), gathered)
    model.do_mstep(_GENSIM_SHARE * batch.shape[0] / documents, gathered, extra_pass=True)
    learned = model.state.sstats.T
    return sparse.csr_array(learned * (learned > 1e-6), dtype=np.float64)
