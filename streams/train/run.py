"""A training run: learns a model from what a store holds, and writes nothing."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from tiecast.models.fitting import fit_weights
from tiecast.models.model import Model
from tiecast.models.privacy.circles import people_needed
from tiecast.models.text.lexicon import Lexicon
from tiecast.models.topics.corpus import Corpus, Rules
from tiecast.models.topics.held_out import completion_likelihood, held_out_rows
from tiecast.models.topics.postprocess import renumbered
from tiecast.models.topics.topic_model import TopicModel
from tiecast.models.topics.training import documents_needed, train_topics
from tiecast.state.corpus import read_corpus
from tiecast.state.identities import read_extra_sensitive
from tiecast.state.model_keys import read_edits
from tiecast.state.network import read_network
from tiecast.state.people import is_anyone_stale
from tiecast.state.redis.store import Store
from tiecast.state.training import Doubt, Record, Totals
from tiecast.streams.identity import read_sensitive_terms

_TOPICS_SHARE = 0.8  # of the progress shown


class TrainingResult(NamedTuple):
    model: Model  # the one to use from now on, which may be the one that was there
    outcome: str
    expected_fit: float | None = None


def read_rules(store: Store) -> Rules:
    sensitive = read_sensitive_terms(store)
    return Rules(store.settings.min_writers, sensitive.is_sensitive, read_edits(store).is_barred)


def read_rules_digest(store: Store) -> str:
    """Changes with what an operator lets a model learn."""
    settings = store.settings
    lists = sorted(read_extra_sensitive(store)), read_edits(store).stop_words
    rules = settings.min_writers, sorted(settings.allow_sensitive), lists
    return xxh3_64_hexdigest(msgspec.msgpack.encode(rules))


def learn(
    store: Store,
    current: Model,
    *,
    may_keep: bool = False,
    on_progress: Callable[[float], None] = lambda share: None,
) -> TrainingResult:
    """New topics and weights, unless it `may_keep` the current ones and they fit better."""
    old = current.topics
    corpus, new = learn_topics(store, lambda share: on_progress(share * _TOPICS_SHARE))
    if new is None:
        return TrainingResult(with_fitted_weights(store, None), _why_none(store, corpus))
    outcome = f"{new.size:,} topics from {len(corpus.bags):,} documents"
    rows = held_out_rows(corpus.bags)
    if old and len(rows):
        held_out = new.cleaned(corpus.bags.take(rows))
        before, after = (completion_likelihood(topics, held_out) for topics in (old, new))
        outcome += f" (held-out log-likelihood {after:.3f} a word, against {before:.3f})"
        if may_keep and after < before and store.settings.topics in (None, old.size):
            return TrainingResult(current, f"kept the model over {outcome}", _mean_fit(old, corpus))
    if old:
        new = renumbered(new, old)
    model = with_fitted_weights(store, new)
    return TrainingResult(model, f"learned {outcome}", _mean_fit(new, corpus))


def learn_topics(
    store: Store, on_progress: Callable[[float], None] = lambda share: None
) -> tuple[Corpus, TopicModel | None]:
    """A sample of the store's documents, and its topics if any word may be learned."""
    topics, rules = store.settings.topics, read_rules(store)
    corpus = read_corpus(store, Lexicon(), documents_needed(topics))
    return corpus, train_topics(corpus, topics, rules, on_progress)


def with_fitted_weights(store: Store, topics: TopicModel | None) -> Model:
    """`topics`, with the diffusion's weights that suit them on the store's network."""
    network = read_network(store, topics)
    return Model(topics, fit_weights(network, topics.similarity if topics else None))


def _why_none(store: Store, corpus: Corpus) -> str:
    least = store.settings.min_writers
    if least == 1 or not corpus.private.any():
        return "found no word that may be learned"
    writers = len(set(corpus.writers[corpus.private].tolist()))
    return (
        f"found no topics yet: a word from private content counts once {least} people have written "
        f"it and {people_needed(least)} have written or received it, and no word has, of "
        f"{writers:,} {'writer' if writers == 1 else 'writers'} so far. Add more people's mail, "
        "import what is public with --public, or for made-up data set min_writers to 1"
    )


def _mean_fit(topics: TopicModel, corpus: Corpus) -> float:
    """On the held-out documents, or on all if there are none."""
    rows = held_out_rows(corpus.bags)
    bags, private = corpus.bags, corpus.private
    if len(rows):
        bags, private = bags.take(rows), private[rows]
    return float(topics.infer(bags, private).fit[bags.sizes > 0].mean())


Reason = Literal["request", "growth", "drift", "change", "rules", "weights"]


class TrainingRun:
    """Starts at once and only reads. `future` gets the model to use, and the record to keep."""

    def __init__(
        self, store: Store, current: Model, reason: Reason, totals: Totals, last: Record
    ) -> None:
        self.reason, self.current, self.rules = reason, current, read_rules_digest(store)
        self.share = 0.0
        self.doubts: list[Doubt] = []  # of those forgotten since it began, whom it may have read
        self.future: Future[tuple[Model, Record]] = Future()
        self._store, self._totals, self._last = store, totals, last
        self._is_abandoned = False
        # A daemon, unlike an executor's thread, does not hold up the end of the process.
        threading.Thread(target=self._run, name="training", daemon=True).start()

    def abandon(self) -> None:
        self._is_abandoned = True

    def _run(self) -> None:
        try:
            work = self._refit_weights if self.reason == "weights" else self._retrain
            self.future.set_result(work())
        except Exception as error:
            self.future.set_exception(error)

    def _refit_weights(self) -> tuple[Model, Record]:
        # The stored sums serve, unless they are still being moved to these topics.
        topics = self.current.topics
        network = read_network(self._store, topics if is_anyone_stale(self._store) else None)
        weights = fit_weights(network, topics.similarity if topics else None)
        return self.current.with_weights(weights), replace(
            self._last, weighed_at=self._totals.events
        )

    def _retrain(self) -> tuple[Model, Record]:
        totals, last = self._totals, self._last
        may_keep = totals.forgotten == last.totals.forgotten and self.rules == last.rules
        model, outcome, expected_fit = learn(
            self._store, self.current, may_keep=may_keep, on_progress=self._advance
        )
        weighed_at = last.weighed_at if model is self.current else totals.events
        outcome = f"on {self.reason}, {outcome}"
        return model, Record(totals, weighed_at, expected_fit, self.rules, outcome)

    def _advance(self, share: float) -> None:
        if self._is_abandoned:
            raise CancelledError
        self.share = share
