"""Learns a topic model: its glossary, its vocabulary, its topics, and how to show them."""

from collections.abc import Callable

import numpy as np
from msgspec.structs import replace
from scipy import sparse

from tiecast.models.arrays import Mask
from tiecast.models.text.phrases import Phrases
from tiecast.models.text.stop_words import GIVEN_NAMES_OR_WORDS
from tiecast.models.topics.boilerplate import find_passages
from tiecast.models.topics.corpus import (
    Corpus,
    Rules,
    choose_vocabulary,
    weigh_evidence,
    without_private_uses,
)
from tiecast.models.topics.gibbs import GibbsSampler
from tiecast.models.topics.glossary import Glossary, find_names, find_phrases
from tiecast.models.topics.held_out import held_out_rows
from tiecast.models.topics.labels import CANDIDATES, typical_phrases
from tiecast.models.topics.postprocess import (
    as_shares,
    merge_topics,
    sharpened,
    without_idle_topics,
    without_traces,
)
from tiecast.models.topics.sampling import balance
from tiecast.models.topics.topic_model import Notes, TopicModel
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
    own_words = corpus._replace(bags=Glossary(passages).without_boilerplate(corpus.bags))
    glossary = Glossary(
        passages, find_names(own_words.bags, corpus.display_names, corpus.addresses)
    )
    cleaned = corpus._replace(bags=glossary.without_names(own_words.bags))
    vocabulary, evidence = choose_vocabulary(cleaned, rules)
    if not len(vocabulary):
        return None
    public_only = evidence.private == 0
    counts = without_private_uses(vocabulary.count(cleaned.bags), corpus.private, public_only)
    learned = _learned(
        training_counts(corpus, counts, topics), len(corpus.bags), topics, on_progress
    )
    model = TopicModel(
        vocabulary.words, without_idle_topics(without_traces(learned), topics), _PRIOR
    )

    weights = model.infer_counts(counts, cleaned.bags.sizes).weights
    phrases, label_phrases = _phrases(own_words, vocabulary, rules, model, counts, weights)
    notes = Notes(
        replace(glossary, phrases=phrases),
        # A word that nobody has yet written in private has not passed the rule for private words.
        np.flatnonzero(
            public_only & (rules.min_writers > 1 or _sensitive(vocabulary, rules))
        ).tolist(),
        vocabulary.languages,
        evidence.writers.tolist(),
        label_phrases,
        [],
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


def _sensitive(vocabulary: Vocabulary, rules: Rules) -> Mask:
    return np.array(list(map(rules.is_sensitive, vocabulary.words)))


def _phrases(
    corpus: Corpus,
    vocabulary: Vocabulary,
    rules: Rules,
    model: TopicModel,
    counts: sparse.csr_array,
    weights: sparse.csr_array,
) -> tuple[list[str], list[list[str]]]:
    """The phrases that pass the rules as words must, and those that suit each topic's label."""
    matcher = Phrases(find_phrases(corpus.bags, vocabulary))
    if not len(matcher):
        return [], []
    uses = matcher.count(corpus.bags)
    writers = weigh_evidence(corpus, uses, matcher.spelled, rules).writers
    halves = vocabulary.find(" ".join(matcher.spelled).split()).reshape(-1, 2)
    # "Mark Price" may be a subject, but in a label it would read as a person.
    is_name = [phrase.split()[0] in GIVEN_NAMES_OR_WORDS for phrase in matcher.spelled]
    fit = np.flatnonzero((writers >= rules.min_writers) & ~np.array(is_name))
    shares = sparse.csr_array(as_shares(weights).power(2).T)
    typical = typical_phrases(
        [terms[:CANDIDATES] for terms, _ in model.top_terms],
        *(halves[fit], shares @ counts.astype(bool), shares @ uses[:, fit]),
    )
    spelled = np.array(matcher.spelled, object)
    return spelled[writers > 0].tolist(), [spelled[fit[some]].tolist() for some in typical]


def _learned(
    counts: sparse.csr_array,
    documents: int,
    topics: int | None,
    on_progress: Callable[[float], None],
) -> sparse.csr_array:
    """Terms x topics."""
    if documents <= _FEW_DOCUMENTS:
        return _clustered(counts, topics)
    size = min(automatic_size(documents), counts.shape[0])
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
        on_progress(0.9 * (sweep + 1) / sweeps)
    return sum(drawn[1:], drawn[0]) / len(drawn)
