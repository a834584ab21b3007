"""Trains the first model, and a better one when the text has grown or changed."""

import time
from concurrent.futures import wait

from tiecast.models.model import Model
from tiecast.models.topics.fit_watch import FitWatch
from tiecast.state.changelog import Changes
from tiecast.state.model_keys import adopt, is_pinned
from tiecast.state.redis.store import Store
from tiecast.state.training import FIT_SCALE, Record, read_training, write_record
from tiecast.streams.follower import Follower
from tiecast.streams.train.run import Reason, TrainingRun

_GROWTH = 1.5
_SMALL_CORPUS = 500  # documents. Training takes a moment, so it follows every change
_QUIET_SECONDS = 1.0
_FIRST_LIVE_CORPUS = 50
# After a fall in fit, the new subject needs this share of the corpus to earn topics.
_SHARE_AFTER_DRIFT = 0.05
_SLICE_SECONDS = 0.05


class Trainer(Follower):
    """Learns in a thread, then adopts the model in one commit: a crash before it changes nothing.

    A new generation, as after a `forget`, abandons the run, since it may have read erased words.
    """

    name = "train"
    reads_own_interests = False

    def __init__(self, store: Store, *, live: bool = False) -> None:
        super().__init__(store, live=live)
        self._run: TrainingRun | None = None

    def rebuild(self) -> None:
        self._abandon()
        self._pinned = is_pinned(self.store)
        self._record = read_training(self.store)[1]
        self._totals, self._changed_at = self._record.totals, time.monotonic()
        expected = self._record.expected_fit
        self._watch = None if expected is None else FitWatch(expected)

    def absorb(self, changes: Changes) -> None:
        """The totals that `work` reads tell all. Nothing is urgent, so let a busy log gather."""
        if self.live:
            time.sleep(_SLICE_SECONDS)

    def work(self) -> bool:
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
        if wait([self._run.future], _SLICE_SECONDS).done:
            self._adopt(*self._run.future.result())
        else:
            self.report({"training": f"{self._run.reason}, {self._run.share:.0%}"})
        return True

    def close(self) -> None:
        self._abandon()
        super().close()

    def _reason(self) -> Reason | None:
        earlier, then = self._totals, self._record.totals
        now = self._totals = read_training(self.store)[0]
        if now.documents != earlier.documents:
            self._changed_at = time.monotonic()
        if now.requests > then.requests:
            return "request"
        if now.documents > then.documents * _GROWTH:
            return "growth"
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

    def _adopt(self, model: Model, record: Record) -> None:
        transaction = self.transaction()
        write_record(transaction, record)
        if model.version != self.model.version:
            adopt(transaction, model, same_topics=model.topics is self.model.topics)
        transaction.commit()
        self.rebuild()

    def _abandon(self) -> None:
        if self._run:
            self._run.abandon()
        self._run = None
