"""Trains the first model, and a better one when the text has grown or changed."""

import time
from concurrent.futures import wait

from msgspec.structs import replace

from tiecast.errors import ConflictError
from tiecast.models.topics.edits import Edits
from tiecast.models.topics.fit_watch import FitWatch
from tiecast.models.topics.topic_model import TopicModel
from tiecast.state.changelog import Changes
from tiecast.state.identities import read_blocks
from tiecast.state.model_keys import (
    adopt,
    end_grace,
    is_pinned,
    read_edits,
    sensitive_terms,
    write_edits,
)
from tiecast.state.redis.store import Store
from tiecast.state.training import (
    FIT_SCALE,
    Doubt,
    read_doubts,
    read_training,
    remove_doubts,
    write_record,
)
from tiecast.streams.follower import Follower
from tiecast.streams.train.forgetting import (
    are_prominent,
    doubted_terms,
    unsupported_terms,
    with_names,
)
from tiecast.streams.train.run import Reason, TrainingRun, read_rules, read_rules_digest

_GROWTH = 1.5
_SMALL_CORPUS = 500  # documents. Training takes a moment, so it follows every change
_QUIET_SECONDS = 1.0
_FIRST_LIVE_CORPUS = 50
# After a fall in fit, the new subject needs this share of the corpus to earn topics.
_SHARE_AFTER_DRIFT = 0.05
_RECHECK_GROWTH = 1.1
_SLICE_SECONDS = 0.05


class Trainer(Follower):
    """Learns in a thread, then adopts the model in one commit: a crash before it changes nothing.

    Under a pinned model too, it takes what rested on a forgotten person out of what is shown.
    """

    name = "train"
    reads_own_interests = False
    settings_used = ()

    def __init__(self, store: Store, *, live: bool = False) -> None:
        super().__init__(store, live=live)
        self._run: TrainingRun | None = None

    def claim(self) -> None:
        self._abandon()
        super().claim()

    def rebuild(self) -> None:
        self._record = read_training(self.store)[1]
        self._totals, self._changed_at = self._record.totals, time.monotonic()
        expected = self._record.expected_fit
        self._watch = None if expected is None else FitWatch(expected)
        self._read_rules()

    def absorb(self, changes: Changes) -> None:
        """`work` reads the rest from totals. Little is urgent, so let a busy log gather."""
        if changes.model or changes.settings:
            self._read_rules()
        elif self.live and not changes.forgotten:
            time.sleep(_SLICE_SECONDS)

    def work(self) -> bool:
        try:
            return self._check_words() or self._train()
        except ConflictError:  # with an operator's edit
            return True

    def close(self) -> None:
        self._abandon()
        super().close()

    def _read_rules(self) -> None:
        """A run outlasts every change but one of the model, or of what a model may learn."""
        self._pinned, self._rules = is_pinned(self.store), read_rules_digest(self.store)
        self._may_show_sensitive = True
        run = self._run
        if run and (
            self._pinned or (run.rules, run.current.version) != (self._rules, self.model.version)
        ):
            self._abandon()

    def _check_words(self) -> bool:
        """Withhold the words in doubt that the store does not bear out. True if it wrote."""
        doubts, topics, edits = read_doubts(self.store), self.model.topics, self.model.edits
        withheld, checked_at = edits.unsupported, edits.checked_at
        totals = read_training(self.store)[0]
        # New documents may bear a withheld word out again.
        growth = _RECHECK_GROWTH if self.live else 1
        is_due = bool(withheld) and totals.documents > checked_at * growth
        if not (doubts or is_due or self._may_show_sensitive):
            return False
        if topics and (doubts or is_due):
            lost = totals.forgotten - self._record.totals.forgotten
            if self._pinned:  # blocks outlast the count
                lost = max(totals.forgotten, len(read_blocks(self.store)))
            doubted = self._doubted(topics, doubts, lost)
            if is_due or not withheld:
                checked_at = totals.documents
            withheld = sorted({*withheld, *doubted})
            if is_due or are_prominent(topics, doubted):
                withheld = unsupported_terms(self.store, topics, withheld, read_rules(self.store))
        transaction = self.transaction()
        old = read_edits(transaction)
        sensitive = sensitive_terms(transaction, self.model)
        new = replace(
            with_names(old, topics, doubts),
            unsupported=withheld,
            checked_at=checked_at if withheld else 0,
            sensitive=sensitive,
        )
        if new != old or any(doubt.everything for doubt in doubts):  # format 1 has no edits stored
            write_edits(transaction, self.model, new)
        if wrote := bool(doubts) or new != old:
            remove_doubts(transaction, len(doubts))
            end_grace(transaction)
            transaction.commit()
        if self._run:
            self._run.doubts += doubts
        self._may_show_sensitive = False
        return wrote

    def _doubted(self, topics: TopicModel, doubts: list[Doubt], lost: int) -> list[int]:
        least = self.store.settings.min_writers
        return doubted_terms(topics, doubts, pinned=self._pinned, lost=lost, min_writers=least)

    def _train(self) -> bool:
        if self._pinned:
            self.report({"training": None, "last": "the model is pinned"})
            return False
        if self._run is None and (reason := self._reason()):
            if self.live and self._may_wait(reason):
                time.sleep(_SLICE_SECONDS)
                return True
            self._run = TrainingRun(self.store, self.model, reason, self._totals, self._record)
        if self._run is None:
            self.report({"training": None, "last": self._record.outcome})
            return False
        if not wait([self._run.future], _SLICE_SECONDS).done:
            self.report({"training": f"{self._run.reason}, {self._run.share:.0%}"})
        elif not read_doubts(self.store):
            self._adopt(self._run)
        return True

    def _reason(self) -> Reason | None:
        earlier, then = self._totals, self._record.totals
        now = self._totals = read_training(self.store)[0]
        if now.documents != earlier.documents:
            self._changed_at = time.monotonic()
        if now.requests > then.requests:
            return "request"
        if now.documents > then.documents * _GROWTH:
            return "growth"
        if then.documents and self._rules != self._record.rules:
            return "rules"
        changed = now.documents > then.documents or now.forgotten > then.forgotten
        if changed and now.documents <= _SMALL_CORPUS:
            return "change"
        if self._watch:
            self._watch.add(now.documents - earlier.documents, (now.fit - earlier.fit) / FIT_SCALE)
            fell_at = self._watch.fell_at
            if fell_at and self._watch.documents - fell_at >= then.documents * _SHARE_AFTER_DRIFT:
                return "drift"
        return "weights" if now.events > self._record.weighed_at * _GROWTH else None

    def _may_wait(self, reason: Reason) -> bool:
        """A live service does not switch models for each of its first few messages."""
        is_slight = reason == "change" or (
            reason == "growth" and self._totals.documents < _FIRST_LIVE_CORPUS
        )
        return is_slight and time.monotonic() < self._changed_at + _QUIET_SECONDS

    def _adopt(self, run: TrainingRun) -> None:
        model, record = run.future.result()
        if model.version != self.model.version and (topics := model.topics):
            terms = self._doubted(topics, run.doubts, len(run.doubts))
            unsupported = unsupported_terms(self.store, topics, terms, read_rules(self.store))
            model = model.with_edits(Edits(unsupported=unsupported))
        transaction = self.transaction()
        if not is_pinned(transaction):
            write_record(transaction, record)
            if (model.version, model.weights) != (self.model.version, self.model.weights):
                adopt(transaction, model)
            transaction.commit()
        self._run = None
        self.rebuild()

    def _abandon(self) -> None:
        if self._run:
            self._run.abandon()
        self._run = None
