"""Learns a topic model: its glossary, its vocabulary, its topics, and how to show them."""

from collections.abc import Callable
from itertools import compress

import numpy as np
from msgspec.structs import replace
from scipy import sparse

from tiecast.models.text.phrases import Phrases
from tiecast.models.topics.boilerplate import find_passages
from tiecast.models.topics.corpus import (
    Corpus,
    Rules,
    choose_vocabulary,
    weigh_evidence,
    without_private_uses,
)
from tiecast.models.topics.generality import general_terms, topic_floors
from tiecast.models.topics.gibbs import GibbsSampler
from tiecast.models.topics.glossary import Glossary, find_names, find_phrases, possible_names
from tiecast.models.topics.held_out import held_out_rows
from tiecast.models.topics.labels import typical_phrases
from tiecast.models.topics.postprocess import (
    merge_topics,
    sharpened,
    without_idle_topics,
    without_traces,
)
from tiecast.models.topics.sampling import balance
from tiecast.models.topics.topic_model import Notes, TopicModel

MOST_AUTOMATIC_TOPICS = 200
_FEW_DOCUMENTS = 50
_SPARE_TOPICS, _TERMS_PER_TOPIC = 8, 8  # a small vocabulary cannot fill many topics
_LEAST_WORDS, _WORDS_PER_TOPIC = 1_200_000, 2_500  # how much text to learn from, if there is more
_LEAST_DOCUMENTS, _DOCUMENTS_PER_TOPIC = 80_000, 125

# Both priors start wide and narrow as the sweeps go: the sampler settles far sooner and better.
_FIRST_ALPHA_SUM, _FIRST_BETA = 20.0, 0.1
_ALPHA, _BETA = 0.04, 0.02
_CORPUS_WORDS, _SWEEPS = (50_000, 100_000, 1_250_000, 3_000_000), (200, 120, 120, 50)
_AVERAGED_SWEEPS = 5

_PRIOR = 0.05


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
    rules: Rules,
    on_progress: Callable[[float], None] = lambda share: None,
) -> TopicModel | None:
    """The same corpus gives the same model. None if it has no word that may be learned."""
    passages = find_passages(corpus.bags)
    own = corpus._replace(bags=Glossary(passages).without_boilerplate(corpus.bags))
    glossary = Glossary(passages, find_names(own.bags, own.display_names, own.addresses))
    cleaned = corpus._replace(bags=glossary.without_names(own.bags))
    allowed, evidence = choose_vocabulary(cleaned, rules)
    if not len(allowed):
        return None
    public_only = evidence.private == 0
    counts = without_private_uses(allowed.count(cleaned.bags), corpus.private, public_only)
    general = general_terms(counts, corpus.writers, training_counts(corpus, counts, topics))
    terms = np.flatnonzero(~general)
    vocabulary, counts, public_only = allowed.take(terms), counts[:, terms], public_only[terms]

    learned = _learned(
        training_counts(corpus, counts, topics), len(corpus.bags), topics, on_progress
    )
    model = TopicModel(
        vocabulary.words, without_idle_topics(without_traces(learned), topics), _PRIOR
    )

    weights = model.infer_counts(counts, cleaned.bags.sizes).weights
    may_be_name = possible_names(own.bags, own.display_names)
    phrases = Phrases(find_phrases(own.bags, allowed))
    uses = phrases.count(own.bags)
    writers = weigh_evidence(own, uses, phrases.spelled, rules).writers
    fit_for_labels = (writers >= rules.min_writers) & np.array(
        [may_be_name.isdisjoint(phrase.split()) for phrase in phrases.spelled], np.bool_
    )
    if rules.min_writers == 1:  # then a word needs no private use to count in private
        public_only &= np.array(list(map(rules.is_sensitive, vocabulary.words)))
    notes = Notes(
        glossary=replace(glossary, phrases=list(compress(phrases.spelled, writers))),
        public_only=np.flatnonzero(public_only).tolist(),
        unlabelled=[term for term, word in enumerate(vocabulary.words) if word in may_be_name],
        languages=vocabulary.languages,
        writers=evidence.writers[terms].tolist(),
        phrases=typical_phrases(
            [top for top, _ in model.top_terms],
            vocabulary,
            list(compress(phrases.spelled, fit_for_labels)),
            *(weights, counts, uses[:, fit_for_labels]),
        ),
        floors=topic_floors(
            [top.tolist() for top, _ in model.top_terms], counts, weights, corpus.writers
        ),
    )
    on_progress(1.0)
    return TopicModel(model.words, model.counts, _PRIOR, notes)


def training_counts(
    corpus: Corpus, counts: sparse.csr_array, topics: int | None
) -> sparse.csr_array:
    """Documents x terms `counts`, thinned and without the held-out documents."""
    wanted = np.ones(len(corpus.bags), np.bool_)
    wanted[held_out_rows(corpus.bags)] = False
    words = max(_LEAST_WORDS, _WORDS_PER_TOPIC * (topics or 0))
    return balance(counts, corpus.private, wanted, words)


def _learned(
    counts: sparse.csr_array,
    documents: int,
    topics: int | None,
    on_progress: Callable[[float], None],
) -> sparse.csr_array:
    """Terms x topics."""
    if documents <= _FEW_DOCUMENTS:
        return _clustered(counts, topics)
    size = min(
        automatic_size(documents),
        counts.shape[0],
        _SPARE_TOPICS + counts.shape[1] // _TERMS_PER_TOPIC,
    )
    return sharpened(_sampled(counts, topics, size, on_progress))


def _clustered(counts: sparse.csr_array, topics: int | None) -> sparse.csr_array:
    """Terms x topics, from groups of like documents. On so few, a sampler would be mostly noise."""
    labels = merge_topics(counts, sparse.eye_array(counts.shape[0], format="csr"), topics)
    return sparse.csr_array(counts.T @ np.eye(labels.max() + 1)[labels])


def _sampled(
    counts: sparse.csr_array, topics: int | None, size: int, on_progress: Callable[[float], None]
) -> sparse.csr_array:
    """Terms x topics. Spare topics, joined later, keep two subjects from getting stuck in one."""
    sampler = GibbsSampler(counts, min(max(size, topics), 2 * topics) if topics else size, seed=0)
    sweeps = int(np.interp(counts.sum(), _CORPUS_WORDS, _SWEEPS))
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
        on_progress(0.9 * (sweep + 1) / sweeps)
    return sum(drawn[1:], drawn[0]) / len(drawn)
