"""Learns a model from what a store holds. It writes nothing."""

from collections.abc import Callable
from typing import NamedTuple

from tiecast.models.fit_weights import fit_weights
from tiecast.models.model import Model
from tiecast.models.text.bags import Bags
from tiecast.models.text.lexicon import Lexicon
from tiecast.models.topics.corpus import Corpus
from tiecast.models.topics.held_out import completion_likelihood, held_out_rows
from tiecast.models.topics.numbering import renumbered
from tiecast.models.topics.topic_model import TopicModel
from tiecast.models.topics.training import documents_needed, train_topics
from tiecast.state.store import Store
from tiecast.streams.snapshot import read_corpus, read_network

_TOPICS_SHARE = 0.8  # of the progress shown


class Lesson(NamedTuple):
    model: Model  # the one to use from now on, which may be the one that was there
    outcome: str
    expected_fit: float | None = None
    min_writers: int = 0


def learn(
    store: Store,
    current: Model,
    *,
    safe_for: int = 0,
    on_progress: Callable[[float], None] = lambda share: None,
) -> Lesson:
    """New topics and weights, unless the current topics predict held-out words better.

    The current keywords are `safe_for` a minimum of so many writers. If more are needed now, they
    go however well they fit.
    """
    shape, old = store.shape, current.topics
    corpus, new = learn_topics(store, lambda share: on_progress(share * _TOPICS_SHARE))
    if new is None:
        return Lesson(weighed(store, None), "found no word that may be learned")
    min_writers = corpus.writers_needed(shape.min_writers)
    outcome = f"{new.size:,} topics from {len(corpus.bags):,} documents"
    held_out = corpus.bags.take(held_out_rows(corpus.bags))
    if old and len(held_out):
        before, after = (completion_likelihood(topics, held_out) for topics in (old, new))
        outcome += f" (held-out log-likelihood {after:.3f} a word, against {before:.3f})"
        if after < before and min_writers <= safe_for and shape.topics in (None, old.size):
            outcome = f"kept the model over {outcome}"
            return Lesson(current, outcome, _mean_fit(old, held_out), safe_for)
    if old:
        new = renumbered(new, old)
    expected_fit = _mean_fit(new, held_out if len(held_out) else corpus.bags)
    return Lesson(weighed(store, new), f"learned {outcome}", expected_fit, min_writers)


def learn_topics(
    store: Store, on_progress: Callable[[float], None] = lambda share: None
) -> tuple[Corpus, TopicModel | None]:
    """A sample of the store's documents, and its topics if any word may be learned."""
    shape = store.shape
    corpus = read_corpus(store, Lexicon(), documents_needed(shape.topics))
    return corpus, train_topics(corpus, shape.topics, shape.min_writers, on_progress)


def weighed(store: Store, topics: TopicModel | None) -> Model:
    """`topics`, with the diffusion's weights that suit them on the store's network."""
    network = read_network(store, topics)
    return Model(topics, fit_weights(network, topics.similarity if topics else None))


def _mean_fit(topics: TopicModel, bags: Bags) -> float:
    return float(topics.infer(bags).fit[bags.sizes > 0].mean())
