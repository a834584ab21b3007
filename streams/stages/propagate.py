"""The stage that keeps one profile a person in step with ties and interests."""

from tiecast.models.propagation.engine import Engine
from tiecast.models.quality.live import QualityPredictor
from tiecast.state.changes import Changes
from tiecast.state.model_keys import retire_old_models
from tiecast.state.people import slices
from tiecast.state.predictor import read_predictor, write_predictor
from tiecast.state.profiles import Profile, scan_profiled, write_popular, write_profiles
from tiecast.streams.composer import Composer
from tiecast.streams.mirror import Mirror
from tiecast.streams.quality import Assessor
from tiecast.streams.stages.follower import Follower

_PROFILES_PER_COMMIT = 500
_PROFILES_PER_SLICE = 2_000
_LESSONS_PER_SAVE = 200


class Propagator(Follower):
    """Each slice recomputes the most urgent people, then publishes the profiles that are due."""

    name = "propagate"

    def rebuild(self) -> None:
        # The old arrays go first, or both would have to fit in memory.
        for part in "_composer", "_assessor", "engine", "mirror":
            vars(self).pop(part, None)
        self.mirror = Mirror(self.store, self.model, self.today)
        self.engine = Engine(self.mirror.channels, self.store.shape.tolerance)
        # A replay learns afresh, so that its result depends on the state alone.
        packed = read_predictor(self.store) if self.live else None
        restored = QualityPredictor.from_bytes(packed) if packed else None
        self._assessor = Assessor(self.engine, self.model, restored)
        self._composer = Composer(self.mirror, self.engine, self.model, self._assessor)
        self._published = 0
        self._withdraw_leftovers()
        self.engine.due &= self.mirror.exists
        self._unpublished = self.engine.due.copy()
        self._retired, self._saved = False, self._assessor.predictor.examples

    def absorb(self, changes: Changes) -> None:
        if changes.ties or changes.own or changes.declarations or changes.tagged or changes.posts:
            self.engine.record(*self.mirror.absorb(changes))
            self.engine.due[len(self.mirror.people) :] = False

    def work(self) -> bool:
        engine = self.engine
        engine.advance(self.mirror.exists)
        # Nobody waits on a replay, so it publishes each profile once.
        if self.live or not engine.busy:
            if self._assessor.learn(engine.ready()):
                engine.due |= self.mirror.exists
                engine.popular_is_due = True
            self._publish()
        pending = engine.busy or engine.popular_is_due or bool(engine.due.any())
        self._save_predictor(_LESSONS_PER_SAVE if pending else 1)
        self._retire_old_models()
        self.report(
            {
                "profiles": int(self.mirror.exists.sum()),
                "waiting": int((engine.stale | engine.due).sum()),
                "recomputed": sum(tracker.recomputed for tracker in engine.trackers),
                "sweeps": sum(tracker.sweeps for tracker in engine.trackers),
                "published": self._published,
                "quality_examples": self._assessor.predictor.examples,
                "quality_error": self._assessor.predictor.mean_error,
            }
        )
        return pending

    def _publish(self) -> None:
        if self.engine.popular_is_due:
            transaction = self.transaction()
            write_popular(transaction, self._composer.popular())
            transaction.commit()
            self.engine.popular_is_due = False
        people, names = self.engine.take_due(_PROFILES_PER_SLICE), self.mirror.people.names
        for first in range(0, len(people), _PROFILES_PER_COMMIT):
            some = people[first : first + _PROFILES_PER_COMMIT]
            profiles: dict[str, Profile | None] = dict.fromkeys(names[one] for one in some.tolist())
            present = some[self.mirror.exists[some]]
            present_names = [names[one] for one in present.tolist()]
            profiles.update(zip(present_names, self._composer.profiles(present), strict=True))
            self._write(profiles)
        if not self._retired:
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

    def _withdraw_leftovers(self) -> None:
        numbers, exists = self.mirror.people.index, self.mirror.exists
        found = scan_profiled(self.store)
        gone = sorted({one for one in found if one not in numbers or not exists[numbers[one]]})
        for some in slices(gone, _PROFILES_PER_COMMIT):
            self._write(dict.fromkeys(some))

    def _write(self, profiles: dict[str, Profile | None]) -> None:
        transaction = self.transaction()
        write_profiles(transaction, profiles)
        transaction.commit()
        self._published += len(profiles)
