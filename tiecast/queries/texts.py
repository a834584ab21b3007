"""Reading the caller's own words in the terms of the topic model."""

import re
import threading
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tiecast.errors import InputError
from tiecast.models.model import Model
from tiecast.models.names import normalise_label
from tiecast.models.text.lexicon import Document, Lexicon
from tiecast.queries.results import RankedText
from tiecast.state.profiles import Profile

MAX_TEXTS = 10_000
MAX_CHARACTERS = 10_000_000
_LEAST_SHARE = 0.15
_MOST_TOPICS = 3


class Interpreter:
    """One version of the model. Threads may share it."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._topics = model.topics
        self._lexicon = Lexicon()
        self._lock = threading.Lock()

    def topics_of(self, words: str) -> dict[int, float]:
        """The few topics that some words are about, with their shares, strongest first."""
        _refuse_excess([words])
        (shares,) = self._shares([words])
        best = np.argsort(-shares, kind="stable")[:_MOST_TOPICS].tolist()
        least = min(_LEAST_SHARE, shares.max(initial=0))
        return {topic: float(shares[topic]) for topic in best if shares[topic] >= least > 0}

    def rank(self, profile: Profile, texts: Sequence[str]) -> list[RankedText]:
        """Score each text by the person's interest in its topics, plus their terms that it holds.

        A topic beyond the published ten counts by its likeness to them, so that texts outside
        those ten are put in order too.
        """
        _refuse_excess(texts)
        scores = np.zeros(len(texts))
        if self._topics and profile.interests:
            if profile.model == self.model.version:
                likeness = self._topics.similarity[[one.topic for one in profile.interests]] ** 2
            else:  # it awaits republishing after a retraining, and only its labels still mean much
                likeness = self._shares([one.label for one in profile.interests])
            interests = np.array([one.score for one in profile.interests]) @ likeness
            scores += self._shares(texts) @ interests
        lowered = [normalise_label(text) for text in texts] if profile.terms else []
        for one in profile.terms:
            whole = re.compile(rf"(?<!\w){re.escape(one.term)}(?![\w+#])")
            scores += [
                one.score * bool(one.term in text and whole.search(text)) for text in lowered
            ]
        order = np.argsort(-scores, kind="stable").tolist()
        return [RankedText(at, texts[at], round(float(scores[at]), 6)) for at in order]

    def _shares(self, texts: Sequence[str]) -> NDArray[np.float64]:
        if self._topics is None:
            return np.zeros((len(texts), 0))
        with self._lock:
            bags = self._lexicon.read(Document(body=text) for text in texts)
            weights = self._topics.infer(bags).weights.toarray()
        return np.asarray(weights / np.maximum(weights.sum(axis=1, keepdims=True), 1))


def _refuse_excess(texts: Sequence[str]) -> None:
    if len(texts) > MAX_TEXTS or sum(map(len, texts)) > MAX_CHARACTERS:
        raise InputError(f"give at most {MAX_TEXTS:,} texts and {MAX_CHARACTERS:,} characters")
