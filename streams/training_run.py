"""One attempt at a better model, in a thread of its own."""

import threading
from concurrent.futures import CancelledError, Future
from typing import Literal

from msgspec.structs import replace

from tiecast.models.model import Model
from tiecast.state.store import Store
from tiecast.state.training import Record, Totals
from tiecast.streams.learning import learn, weighed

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
            self.future.set_result(self._reweigh() if self.reason == "weights" else self._retrain())
        except Exception as error:
            self.future.set_exception(error)

    def _reweigh(self) -> tuple[Model, Record]:
        model = weighed(self._store, self._current.topics)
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
