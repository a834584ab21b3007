"""Each profile's predicted quality, and the lessons that active people give the predictor."""

import math

import numpy as np

from tiecast.models.diversity import diverse_top
from tiecast.models.propagation.blend import own_share
from tiecast.models.propagation.methods import Floats
from tiecast.models.propagation.rows import Indices, grown
from tiecast.models.quality.live import LEAST_EXAMPLES, QualityPredictor
from tiecast.models.quality.measures import closeness
from tiecast.models.quality.vector_features import describe

# Fewer words than this say too little of a person to serve as the truth.
_LEAST_WORDS = 100
# A person gives another lesson once they have written this much more, so that the busiest few
# do not give them all.
_GROWTH = 1.5
_FIRST_LESSONS = 2_000
_LESSONS_AT_ONCE = 16


class Assessor:
    """Quality is the predicted C of the inferred side of a profile; the own side counts as 1."""

    def __init__(self, *parts) -> None:
        engine, model, restored = parts[-3:]
        self._engine = engine
        self.predictor = restored or QualityPredictor()
        self.similarity = np.asarray(model.topics.similarity if model.topics else [[]], np.float32)
        words = engine.topics.propagation.evidence
        self._words_at_lesson = words.copy() if restored else np.zeros_like(words)
        self._plan_revision()

    def predict(self, people: Indices, top: Indices) -> list[float | None]:
        """`top` is what the profiles show."""
        if self.predictor.examples < LEAST_EXAMPLES:
            return [None] * len(people)
        shares = own_share(self._engine.topics.propagation.evidence[people])
        predicted = self.predictor.predict(self._describe(people, top, shares > 0)[0])
        if predicted is None:
            return [None] * len(people)
        return list((shares + (1 - shares) * predicted).round(3).tolist())

    def of_popular(self) -> float | None:
        popular, zero = self._engine.popular[0], np.zeros(1)
        if not popular.any():
            return None
        top = diverse_top(popular[None], self.similarity)
        features = describe(popular[None], top, popular, self.similarity, zero, zero, zero)
        predicted = self.predictor.predict(features)
        return None if predicted is None else round(float(predicted[0]), 3)

    def learn(self, people: Indices) -> bool:
        """Learn from some of the people. True if all qualities published so far are outdated."""
        channel = self._engine.topics.propagation
        self._words_at_lesson = grown(self._words_at_lesson, len(channel.evidence))
        least = np.maximum(_GROWTH * self._words_at_lesson[people], _LEAST_WORDS)
        people = people[channel.evidence[people] >= least]
        if not len(people):
            return False
        self._words_at_lesson[people] = channel.evidence[people]
        most = max(_FIRST_LESSONS - self.predictor.examples, _LESSONS_AT_ONCE)
        people = np.random.default_rng(0).permutation(people)[:most]
        own_top = diverse_top(channel.own.take(people).toarray(), self.similarity)
        features, top = self._describe(people, own_top, np.ones(len(people), bool))
        self.predictor.learn(features, closeness(top, own_top, self.similarity))
        if self.predictor.examples < self._next_revision:
            return False
        self._plan_revision()
        return True

    def _plan_revision(self) -> None:
        """A young predictor improves quickly, so profiles follow it at every fourfold growth."""
        examples = self.predictor.examples
        fourfold = 4 * examples if examples < _FIRST_LESSONS // 2 else math.inf
        self._next_revision = LEAST_EXAMPLES if examples < LEAST_EXAMPLES else fourfold

    def _describe(self, people: Indices, top: Indices, wrote: np.ndarray) -> tuple[Floats, Indices]:
        """The features and top topics of what the people would be shown had they not written."""
        tracker, popular = self._engine.topics, self._engine.popular[0]
        inferred, reach = tracker.held.vectors[people], tracker.ledger.reach[people]
        inferred[reach == 0] = popular
        top = top.copy()
        top[wrote] = diverse_top(inferred[wrote], self.similarity)
        contacts = tracker.propagation.flows.inward.sizes(people)
        near = np.abs(tracker.drift.masses[1][people])
        return describe(inferred, top, popular, self.similarity, contacts, reach, near), top
