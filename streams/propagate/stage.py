"""The stage that keeps one profile a person in step with ties and interests."""

import time

import numpy as np

from tiecast.models.arrays import Indices
from tiecast.models.propagation.engine import Engine
from tiecast.models.quality.live import QualityPredictor
from tiecast.state.changelog import Changes
from tiecast.state.model_keys import retire_old_models
from tiecast.state.predictor import read_predictor, write_predictor
from tiecast.state.profiles import Profile, have_profiles, write_popular, write_profiles
from tiecast.streams.follower import Follower
from tiecast.streams.propagate.mirror import Mirror
from tiecast.streams.propagate.profiles import Composer
from tiecast.streams.propagate.quality import Assessor

_PROFILES_PER_COMMIT = 100  # about a millisecond of Redis
_NEAR_PER_SLICE, _FAR_PER_SLICE = 10_000, 4_000  # profiles
_LESSONS_PER_SAVE = 200
# While changes keep coming, those further than one tie from them are left to merge this long.
_SECONDS_BETWEEN_ROUNDS = 1.5


class Propagator(Follower):
    """Each slice recomputes the most urgent people, then publishes the profiles that are due."""

    name = "propagate"

    def rebuild(self) -> None:
        # The old arrays go first, or both would have to fit in memory.
        for part in "_composer", "_assessor", "engine", "mirror":
            vars(self).pop(part, None)
        self.mirror = mirror = Mirror(self.store, self.model, self.today)
        self.engine = Engine(mirror.channels, mirror.exists, self.store.settings.tolerance)
        # A replay learns afresh, so that its result depends on the state alone.
        packed = read_predictor(self.store) if self.live else None
        restored = QualityPredictor.from_bytes(packed) if packed else None
        self._assessor = Assessor(mirror, self.engine, self.model, restored)
        self._composer = Composer(mirror, self.engine, self.model, self._assessor)

        absent = np.flatnonzero(~mirror.exists[: len(mirror.people)])
        self.engine.due[absent] = have_profiles(self.store, self._names(absent))
        self._unpublished = self.engine.due.copy()
        self._retired, self._saved = False, self._assessor.predictor.examples
        self._published, self._next_round, self._changed = 0, 0.0, False

    def absorb(self, changes: Changes) -> None:
        if changes.ties or changes.own or changes.declarations or changes.tagged or changes.posts:
            self.engine.record(self.mirror.absorb(changes))
            self._changed = True

    def work(self) -> bool:
        engine = self.engine
        may_wait = self.live and self._changed and time.monotonic() < self._next_round
        if not (engine.in_round or may_wait):
            engine.begin_round()
            self._next_round = time.monotonic() + _SECONDS_BETWEEN_ROUNDS
        self._changed = False
        for near, most in (True, _NEAR_PER_SLICE), (False, _FAR_PER_SLICE):
            engine.advance(near=near)
            # Nobody waits on a replay, so it publishes each profile once.
            if self.live or not engine.stale.any():
                if self._assessor.learn(engine.ready()):
                    engine.due |= self.mirror.exists
                    engine.popular_is_due = True
                self._publish_popular()
                self._publish(engine.take_due(most, near=near))
        if engine.pass_milestone():
            self.pass_milestone()
        waiting = int(np.count_nonzero(engine.stale | engine.due))
        self._save_predictor(_LESSONS_PER_SAVE if waiting else 1)
        self._retire_old_models()
        self.report(
            {
                "profiles": int(np.count_nonzero(self.mirror.exists)),
                "waiting": waiting,
                "recomputed": sum(tracker.recomputed for tracker in engine.trackers),
                "published": self._published,
                "quality_examples": self._assessor.predictor.examples,
                "quality_error": self._assessor.predictor.mean_error,
            }
        )
        return waiting > 0

    def _publish_popular(self) -> None:
        if self.engine.popular_is_due:
            transaction = self.transaction()
            write_popular(transaction, self._composer.popular())
            transaction.commit()
            self.engine.popular_is_due = False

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

    def _save_predictor(self, least_lessons: int) -> None:
        predictor = self._assessor.predictor
        if predictor.examples >= self._saved + least_lessons:
            transaction = self.transaction()
            write_predictor(transaction, predictor.to_bytes())
            transaction.commit()
            self._saved = predictor.examples

    def _retire_old_models(self) -> None:
        if not (self._retired or self.engine.popular_is_due or self._unpublished.any()):
            transaction = self.transaction()
            retire_old_models(transaction)
            transaction.commit()
            self._retired = True

    def _names(self, people: Indices) -> list[str]:
        return list(map(self.mirror.people.names.__getitem__, people.tolist()))
