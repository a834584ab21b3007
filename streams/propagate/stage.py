"""The stage that keeps one profile a person in step with ties and interests."""

from typing import Any

import numpy as np

from tiecast.models.arrays import Indices
from tiecast.models.propagation.tracker import Tracker, Trackers
from tiecast.models.quality.live import QualityPredictor
from tiecast.state.changelog import Changes
from tiecast.state.model_keys import retire_old_models
from tiecast.state.predictor import read_predictor, write_predictor
from tiecast.state.profiles import Profile, have_profiles, write_popular, write_profiles
from tiecast.streams.follower import Follower
from tiecast.streams.propagate.mirror import Mirror, concerns_vectors
from tiecast.streams.propagate.profiles import Composer
from tiecast.streams.propagate.quality import Assessor
from tiecast.streams.propagate.scheduler import Scheduler

_PROFILES_PER_COMMIT = 100  # about a millisecond of Redis
_EXAMPLES_PER_SAVE = 200


class Propagator(Follower):
    """Each slice recomputes the most urgent people, then publishes the profiles that are due."""

    name = "propagate"
    settings_used = "method", "tolerance"

    def rebuild(self) -> None:
        # The old arrays go first, or both would have to fit in memory.
        for part in "_composer", "_assessor", "_scheduler", "trackers", "mirror":
            vars(self).pop(part, None)
        self.mirror = mirror = Mirror(self.store, self.model, self.today)
        self.trackers = Trackers.of(*mirror.channels, tolerance=self.store.settings.tolerance)
        # A replay learns afresh, so that its result depends on the state alone.
        packed = read_predictor(self.store) if self.live else None
        restored = QualityPredictor.from_bytes(packed) if packed else None
        self._assessor = Assessor(mirror, self.trackers, self.model, restored)
        self._composer = Composer(mirror, self.trackers, self.model, self._assessor)

        # Someone who no longer exists is due too if they have a profile, which is then withdrawn.
        self._unpublished = mirror.exists.copy()
        absent = np.flatnonzero(~mirror.exists[: len(mirror.people)])
        self._unpublished[absent] = have_profiles(self.store, self._names(absent))
        self._scheduler = Scheduler(self.trackers, self._unpublished, live=self.live)
        self._retired, self._saved = False, self._assessor.predictor.examples
        self._published, self._popular_is_due = 0, True

    def absorb(self, changes: Changes) -> None:
        if changes.model:
            self.rebuild()
            return
        if not concerns_vectors(changes):
            return
        update, topics = self.mirror.absorb(changes), self.trackers.topics
        trackers: list[Tracker[Any]] = list(self.trackers)
        has_new_popular = [
            tracker.record(update.tied, *change)
            for tracker, change in zip(trackers, update.channels, strict=True)
        ]
        self._scheduler.note_change(update.touched, update.near)
        self._popular_is_due |= any(has_new_popular)
        if has_new_popular[0]:
            shows_popular = (topics.reach == 0) & (topics.propagation.masses == 0)
            self._scheduler.make_due(shows_popular & self.mirror.exists)

    def work(self) -> bool:
        scheduler = self._scheduler
        for near in scheduler.slice():
            if self._assessor.learn(scheduler.ready()):
                scheduler.make_due(self.mirror.exists)
                self._popular_is_due = True
            self._publish_popular()
            self._publish(scheduler.take_due(near=near))
        if scheduler.pass_milestone():
            self.pass_milestone()
        waiting = scheduler.waiting
        self._save_predictor(_EXAMPLES_PER_SAVE if waiting else 1)
        self._retire_old_models()
        self.report(
            {
                "profiles": int(np.count_nonzero(self.mirror.exists)),
                "waiting": waiting,
                "recomputed": sum(tracker.recomputed for tracker in self.trackers),
                "published": self._published,
                "quality_examples": self._assessor.predictor.examples,
                "quality_error": self._assessor.predictor.mean_error,
            }
        )
        return waiting > 0

    def _publish_popular(self) -> None:
        if self._popular_is_due:
            transaction = self.transaction()
            write_popular(transaction, self._composer.popular())
            transaction.commit()
            self._popular_is_due = False

    def _publish(self, people: Indices) -> None:
        if not len(people):
            return
        exists = self.mirror.exists[people]
        profiles: list[tuple[str, Profile | None]] = [
            *((name, None) for name in self._names(people[~exists])),
            *zip(self._names(people[exists]), self._composer.profiles(people[exists]), strict=True),
        ]
        for first in range(0, len(profiles), _PROFILES_PER_COMMIT):
            transaction = self.transaction()
            write_profiles(transaction, dict(profiles[first : first + _PROFILES_PER_COMMIT]))
            transaction.commit()
        self._published += len(people)
        self._unpublished[people[people < len(self._unpublished)]] = False

    def _save_predictor(self, least_examples: int) -> None:
        predictor = self._assessor.predictor
        if predictor.examples >= self._saved + least_examples:
            transaction = self.transaction()
            write_predictor(transaction, predictor.to_bytes())
            transaction.commit()
            self._saved = predictor.examples

    def _retire_old_models(self) -> None:
        if not (self._retired or self._popular_is_due or self._unpublished.any()):
            transaction = self.transaction()
            retire_old_models(transaction)
            transaction.commit()
            self._retired = True

    def _names(self, people: Indices) -> list[str]:
        return self.mirror.people.named(people)
