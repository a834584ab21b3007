"""A training run: learns a model from what a store holds, and writes nothing."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from typing import Literal, NamedTuple

from msgspec.structs import replace

from tiecast.models.fitting import fit_weights
from tiecast.models.model import Model
from tiecast.models.text.bags import Bags
from tiecast.models.text.lexicon import Lexicon
from tiecast.models.topics.corpus import Corpus
from tiecast.models.topics.held_out import completion_likelihood, held_out_rows
from tiecast.models.topics.postprocess import renumbered
from tiecast.models.topics.topic_model import TopicModel
from tiecast.models.topics.training import documents_needed, train_topics
from tiecast.state.network import read_corpus, read_network
from tiecast.state.redis.store import Store
from tiecast.state.training import Record, Totals

_TOPICS_SHARE = 0.8  # of the progress shown


class TrainingResult(NamedTuple):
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
) -> TrainingResult:
    """New topics and weights, unless the current topics predict held-out words better.

    The current keywords are `safe_for` a minimum of so many writers. If more are needed now, they
    go however well they fit.
    """
    settings, old = store.settings, current.topics
    corpus, new = learn_topics(store, lambda share: on_progress(share * _TOPICS_SHARE))
    if new is None:
        return TrainingResult(with_fitted_weights(store, None), "found no word that may be learned")
    min_writers = corpus.writers_needed(settings.min_writers)
    outcome = f"{new.size:,} topics from {len(corpus.bags):,} documents"
    held_out = corpus.bags.take(held_out_rows(corpus.bags))
    if old and len(held_out):
        before, after = (completion_likelihood(topics, held_out) for topics in (old, new))
        outcome += f" (held-out log-likelihood {after:.3f} a word, against {before:.3f})"
        if after < before and min_writers <= safe_for and settings.topics in (None, old.size):
            outcome = f"kept the model over {outcome}"
            return TrainingResult(current, outcome, _mean_fit(old, held_out), safe_for)
    if old:
        new = renumbered(new, old)
    expected_fit = _mean_fit(new, held_out if len(held_out) else corpus.bags)
    return TrainingResult(
        with_fitted_weights(store, new), f"learned {outcome}", expected_fit, min_writers
    )


def learn_topics(
    store: Store, on_progress: Callable[[float], None] = lambda share: None
) -> tuple[Corpus, TopicModel | None]:
    """A sample of the store's documents, and its topics if any word may be learned."""
    settings = store.settings
    corpus = read_corpus(store, Lexicon(), documents_needed(settings.topics))
    return corpus, train_topics(corpus, settings.topics, settings.min_writers, on_progress)


def with_fitted_weights(store: Store, topics: TopicModel | None) -> Model:
    """`topics`, with the diffusion's weights that suit them on the store's network."""
    network = read_network(store, topics)
    return Model(topics, fit_weights(network, topics.similarity if topics else None))


def _mean_fit(topics: TopicModel, bags: Bags) -> float:
    return float(topics.infer(bags).fit[bags.sizes > 0].mean())


Reason = Literal["request", "growth", "drift", "change", "weights"]


class TrainingRun:
    """Starts at once and only reads. `future` gets the model to use, and the record to keep."""

    def __init__(
        self, store: Store, current: Model, reason: Reason, totals: Totals, last: Record
    ) -> None:
        self.reason = reason
        self.share = 0.0
        self.future: Future[tuple[Model, Record]] = Future()
        self._store, self._current, self._totals, self._last = store, current, totals, last
        self._is_abandoned = False
        # A daemon, unlike an executor's thread, does not hold up the end of the process.
        threading.Thread(target=self._run, name="training", daemon=True).start()

    def abandon(self) -> None:
        self._is_abandoned = True

    def _run(self) -> None:
        try:
            self.future.set_result(
                self._refit_weights() if self.reason == "weights" else self._retrain()
            )
        except Exception as error:
            self.future.set_exception(error)

    def _refit_weights(self) -> tuple[Model, Record]:
        model = with_fitted_weights(self._store, self._current.topics)
        return model, replace(self._last, weighed_at=self._totals.events)

    def _retrain(self) -> tuple[Model, Record]:
        totals, last = self._totals, self._last
        has_forgotten = totals.forgotten > last.totals.forgotten
        model, outcome, expected_fit, min_writers = learn(
            self._store,
            self._current,
            safe_for=0 if has_forgotten else last.min_writers,
            on_progress=self._advance,
        )
        weighed_at = last.weighed_at if model is self._current else totals.events
        outcome = f"on {self.reason}, {outcome}"
        return model, Record(totals, weighed_at, expected_fit, min_writers, outcome)

    def _advance(self, share: float) -> None:
        if self._is_abandoned:
            raise CancelledError
        self.share = share
