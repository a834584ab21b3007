"""Notices when new documents fit the model worse than those that it was trained on."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from river.drift import PageHinkley

_BLOCK = 25  # documents to an observation
_TOLERATED_FALL = 0.5  # nats a word. One more unknown word in ten costs about 0.8
_THRESHOLD = 6.0
_WARM_UP = 100  # observations' worth of trust in the expected fit
_MOST_BLOCKS_AT_ONCE = 400


class FitWatch:
    """river's Page-Hinkley test on the mean log-likelihood per word.

    >>> watch = FitWatch(expected=-6.0)
    >>> watch.add(documents=1_000, fit=-6.1 * 1_000), watch.fell_at
    (None, None)
    >>> watch.add(documents=1_000, fit=-9.0 * 1_000), watch.fell_at
    (None, 1075)
    """

    def __init__(self, expected: float) -> None:
        self.documents = 0
        self.fell_at: int | None = None  # how many documents had come when the fall was clear
        self._expected = expected
        self._waiting, self._waiting_fit = 0, 0.0
        self._detector: PageHinkley | None = None

    def add(self, documents: int, fit: float) -> None:
        """Take in some documents, given the sum of their fits."""
        self.documents += documents
        self._waiting += documents
        self._waiting_fit += fit
        if self._waiting < _BLOCK or self.fell_at is not None:
            return
        if self._detector is None:
            from river.drift import PageHinkley

            self._detector = PageHinkley(delta=_TOLERATED_FALL, threshold=_THRESHOLD, mode="down")
            for _ in range(_WARM_UP):
                self._detector.update(self._expected)
        for block in range(min(self._waiting // _BLOCK, _MOST_BLOCKS_AT_ONCE)):
            self._detector.update(self._waiting_fit / self._waiting)
            if self._detector.drift_detected:
                self.fell_at = self.documents - self._waiting + (block + 1) * _BLOCK
                break
        self._waiting, self._waiting_fit = 0, 0.0
