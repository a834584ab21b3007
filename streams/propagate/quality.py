"""Each profile's predicted quality, and the examples that active people give the predictor."""

import math

import numpy as np

from tiecast.models.arrays import Array, Floats, Indices, Mask, grown
from tiecast.models.model import Model
from tiecast.models.propagation.tracker import Trackers
from tiecast.models.quality.features import Ranking, describe
from tiecast.models.quality.live import (
    FIRST_EXAMPLES,
    LEAST_EXAMPLES,
    QualityPredictor,
)
from tiecast.models.quality.observations import Measure, Truth, sample_of
from tiecast.models.quality.predictions import predict, predict_alike
from tiecast.models.quality.surroundings import surroundings
from tiecast.streams.propagate.mirror import Mirror

# A person gives another example once they have said this much more, so that the busiest few
# do not give them all.
_GROWTH = 1.5
_EXAMPLES_AT_ONCE = 16
_JUDGES_OF_POPULAR = 500


class Assessor:
    """Quality is the predicted C of a profile: of its inferred side, adjusted for its own side.

    Under a model without topics it is the predicted precision of the inferred terms.
    """

    def __init__(
        self, mirror: Mirror, trackers: Trackers, model: Model, restored: QualityPredictor | None
    ) -> None:
        self._mirror, self._trackers = mirror, trackers
        self.predictor = restored or QualityPredictor()
        self.similarity = np.asarray(model.topics.similarity if model.topics else [[]], np.float32)
        self._has_topics = model.topics is not None
        self._measure = Measure(self.similarity if self._has_topics else None)
        self._tracker = trackers.topics if self._has_topics else trackers.terms
        self._channel = self._tracker.propagation
        self._evidence_at_example = self._channel.evidence * (self.predictor.examples > 0)
        self._of_popular = 0.0
        self._plan_revision()

    def predict(self, people: Indices, inferred: Array) -> list[float | None]:
        """`inferred` holds the people's cached vectors of topics."""
        if self.predictor.examples < LEAST_EXAMPLES:
            return [None] * len(people)
        wrote, reach = self._channel.own.sizes(people) > 0, self._tracker.reach[people]
        qualities = np.full(len(people), self._of_popular)
        if len(rows := np.flatnonzero((reach > 0) & (self._has_topics | ~wrote))):
            if self._has_topics:
                ranking = self._ranking(inferred[rows], reach[rows])
            else:
                cache = self._trackers.terms.cache
                top, scores = cache.columns[people[rows]], cache.scores[people[rows]]
                ranking = Ranking(top, scores, scores.sum(axis=1), reach[rows])
            qualities[rows] = self.predictor.predict(self._describe(people[rows], ranking))
        if self._has_topics:
            words, documents = (
                self._channel.evidence[people] * wrote,
                self._mirror.documents[people],
            )
            qualities = self.predictor.with_own_side(qualities, words, documents)
        else:
            qualities[wrote] = 1  # declared terms are the truth by definition
        return list(qualities.round(3).tolist())

    def of_popular(self) -> float | None:
        """How well the popular list fits the active people. `predict` gives it to the unreached."""
        if self.predictor.examples < LEAST_EXAMPLES:
            return None
        everyone = np.arange(len(self._channel.masses))
        truth = self._truth(sample_of(self._are_active(everyone), _JUDGES_OF_POPULAR))
        qualities = predict_alike(self._channel.popular, truth).qualities
        self._of_popular = round(float(qualities.mean()), 3) if len(qualities) else 0.0
        return self._of_popular if len(qualities) else None

    def learn(self) -> bool:
        """Learn from some who have said more. True if all published qualities are now outdated."""
        said = self._channel.evidence
        self._evidence_at_example = grown(self._evidence_at_example, len(said))
        people = np.flatnonzero((said > 0) & (said >= _GROWTH * self._evidence_at_example))
        people = people[self._are_active(people) & (self._mirror.counts.sizes(people) > 0)]
        if not len(people):
            return False
        self._evidence_at_example[people] = said[people]
        most = max(FIRST_EXAMPLES - self.predictor.examples, _EXAMPLES_AT_ONCE)
        self.predictor.learn(*self._examples(np.random.default_rng(0).permutation(people)[:most]))
        if self.predictor.examples < self._next_revision:
            return False
        self._plan_revision()
        return True

    def _plan_revision(self) -> None:
        """A young predictor improves quickly, so profiles follow it at every fourfold growth."""
        examples = self.predictor.examples
        fourfold = 4 * examples if 4 * examples <= FIRST_EXAMPLES else math.inf
        self._next_revision = LEAST_EXAMPLES if examples < LEAST_EXAMPLES else fourfold

    def _examples(self, people: Indices) -> tuple[Floats, Floats]:
        """The features and quality of what the people would be shown had they said nothing."""
        if not self._has_topics:  # no terms are inferred for those who declared some
            exact = predict(self._channel, self._mirror.counts, people, self._truth(people))
            return exact.features[exact.reached], exact.qualities[exact.reached]
        vectors, reach = self._trackers.topics.exact(people)
        people, ranking = people[reach > 0], self._ranking(vectors[reach > 0], reach[reach > 0])
        return self._describe(people, ranking), self._truth(people).qualities(ranking.top)

    def _ranking(self, vectors: Array, reach: Floats) -> Ranking:
        top = self._measure.top(vectors)
        return Ranking.of_vectors(vectors, top, self._channel.method.sharpness, reach)

    def _describe(self, people: Indices, ranking: Ranking) -> Floats:
        around = surroundings(self._channel, self._mirror.counts, people)
        return describe(ranking, around, self._channel.popular)

    def _are_active(self, people: Indices) -> Mask:
        interests = self._channel.own.sizes(people)
        return self._measure.are_active(interests, self._mirror.documents[people])

    def _truth(self, people: Indices) -> Truth:
        return Truth(self._measure, self._channel.own.take(people))
