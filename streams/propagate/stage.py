"""The stage that keeps one profile a person in step with ties and interests."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from tiecast.models.arrays import Indices, Mask, batched, grown
from tiecast.models.propagation.tracker import Tracker, Trackers
from tiecast.models.quality.live import QualityPredictor
from tiecast.state.changelog import Changes
from tiecast.state.model_keys import retire_old_models
from tiecast.state.people import slices
from tiecast.state.predictor import read_predictor, write_predictor
from tiecast.state.profiles import Profile, read_documents, write_popular, write_profiles
from tiecast.state.progress import part_of, parts_of, read_progress
from tiecast.streams.follower import Follower
from tiecast.streams.propagate.comparison import distance_from
from tiecast.streams.propagate.mirror import Mirror, concerns_vectors
from tiecast.streams.propagate.profiles import Composer
from tiecast.streams.propagate.quality import Assessor
from tiecast.streams.propagate.scheduler import Scheduler

_PROFILES_PER_COMMIT = 250  # about a millisecond of Redis
_VALUES_AT_ONCE = 1 << 20
_SECONDS_BETWEEN_SAVES = 10
# Up to here, starting afresh takes a replay under a second, and makes its result exact.
_FEW_PEOPLE = 10_000
# A profile that an earlier owner wrote stays if it has used no more of the tolerance than this.
_INHERITED_SHARE = 0.7


class Propagator(Follower):
    """Each slice recomputes the most urgent people, and publishes those whose vectors moved.

    Every owner holds the whole graph, and recomputes and publishes the people of its own parts.
    """

    name = "propagate"
    settings_used = "method", "tolerance"

    def rebuild(self) -> None:
        # The old arrays go first, or both would have to fit in memory.
        for part in "_composer", "_assessor", "_scheduler", "trackers", "mirror":
            vars(self).pop(part, None)
        self.mirror = mirror = Mirror(self.store, self.model, self.today, self.without_failures)
        self.trackers = Trackers.of(*mirror.channels, tolerance=self.store.settings.tolerance)
        self._scheduler = Scheduler(self.trackers, live=self.live, owners=self._owners)
        self._weights = self.model.weights
        self._resumes = self.live or len(mirror.people) > _FEW_PEOPLE
        packed = read_predictor(self.store, self._learned_under) if self._resumes else None
        restored = QualityPredictor.from_bytes(packed) if packed else None
        self._assessor = Assessor(mirror, self.trackers, self.model, restored)
        self._composer = Composer(self.store, mirror, self.trackers, self.model, self._assessor)
        # Whose stored profile was not made by this composer, and is compared before it is replaced.
        self._inherited = np.ones(len(mirror.counts), bool)
        self._admitted, self._published, self._popular_is_due = 0, 0, True
        self._saved_examples, self._saved_at = self._assessor.predictor.examples, -np.inf
        self._is_complete = self._has_retired = False
        self._admit()

        missed = self.missed if self._resumes else None
        if missed is None or concerns_vectors(missed):
            self._scheduler.make_due(np.arange(len(mirror.people)))
        else:
            self._scheduler.make_due(self._shows_popular())
        if missed is not None:
            self.absorb(missed)

    def absorb(self, changes: Changes) -> None:
        # The settings say which terms are sensitive.
        if self.model.weights != self._weights or (changes.settings and self.mirror.term_names):
            self.missed = None
            self.rebuild()
            return
        if changes.model:
            changes = Changes.merged([changes, Changes(preferences=self._reword())])
        if concerns_vectors(changes) or changes.forgotten or changes.keywords:
            self.mirror.people.number(changes.forgotten)  # a profile may have outlived them
            update = self.mirror.absorb(changes)
            trackers: list[Tracker[Any]] = list(self.trackers)
            has_new_popular = [
                tracker.record(update.tied, *change)
                for tracker, change in zip(trackers, update.channels, strict=True)
            ]
            self._admit()
            self._inherited[update.touched] = False
            self._scheduler.hurry(update.touched, update.near)
            self._scheduler.make_due(self.mirror.people.find([*filter(None, changes.keywords)]))
            self._popular_is_due |= any(has_new_popular) or "" in changes.keywords
            if has_new_popular[0]:
                self._scheduler.make_due(self._shows_popular())

    def work(self) -> bool:
        scheduler, assessor = self._scheduler, self._assessor
        if assessor.learn():
            scheduler.make_due(self.mirror.exists)
            self._popular_is_due = True
        self._publish_popular()
        self._publish(self._bring_up_to_date(*scheduler.begin_slice(self.milestone())))
        if (
            not self.live
        ):  # a replay seldom returns to a person, and so spares a third of its memory
            self.trackers.topics.release()
        reached, seconds = scheduler.end_slice()
        if reached:
            self._is_complete = True
            self.reach(reached)
            self.rest(seconds)
        self._retire_old_models()
        waiting = scheduler.waiting
        self.report(
            {
                "profiles": int(np.count_nonzero(self.mirror.exists & scheduler.served)),
                "waiting": waiting,
                "recomputed": sum(tracker.recomputed for tracker in self.trackers),
                "published": self._published,
            }
        )
        if self._leads:
            self._save_predictor()
            predictor = assessor.predictor
            self.report(
                {"quality_examples": predictor.examples, "quality_error": predictor.mean_error}
            )
        return waiting > 0

    @property
    def _leads(self) -> bool:
        """What is nobody's in particular falls to the owner of the first part."""
        return 0 in self.parts

    @property
    def _owners(self) -> float:
        """How many there are, if all have as many parts as this one."""
        return len(parts_of(self.name)) / len(self.parts)

    @property
    def _learned_under(self) -> str:
        return f"{self.model.version}:{self.store.settings.method}"

    def _reword(self) -> list[str]:
        """Take on new labels or hidden topics. Returns whose choices now mean other topics."""
        old, parts = self._composer, (self.store, self.mirror, self.trackers)
        self._composer = Composer(*parts, self.model, self._assessor)
        if self._composer.wording != old.wording:
            self._inherited[:], self._popular_is_due = True, True
            self._scheduler.make_due(self.mirror.exists)
        return self.mirror.consent.adopt(self.model)

    def _admit(self) -> None:
        newcomers = self.mirror.people.names[self._admitted :]
        is_sole, parts = self._owners == 1, set(self.parts)
        are_served = [is_sole or part_of(self.name, one) in parts for one in newcomers]
        self._scheduler.admit(self._admitted, are_served)
        self._inherited = grown(self._inherited, len(self.mirror.counts))
        self._admitted += len(newcomers)

    def _shows_popular(self) -> Mask:
        are_silent: Mask = self.mirror.topics.own.sizes() == 0
        return self.mirror.exists & are_silent & self.trackers.topics.are_unreached()

    def _bring_up_to_date(self, people: Indices, due: Mask) -> Indices:
        """Recompute the stale among the people. Returns those who need a new profile."""
        trackers: list[Tracker[Any]] = list(self.trackers)
        for tracker in trackers:
            due |= np.isin(people, tracker.update(people, due))
        for tracker in trackers:  # a change in a later channel needs the earlier ones' vectors too
            tracker.update(people[due], due[due])
        return people[due]

    def _publish_popular(self) -> None:
        if self._popular_is_due:
            profile = self._composer.popular()
            if self._leads:
                transaction = self.transaction()
                write_popular(transaction, profile)
                transaction.commit()
            self._popular_is_due = False

    def _publish(self, people: Indices) -> None:
        for some in batched(people, _VALUES_AT_ONCE // (len(self.mirror.topics.popular) + 100) + 1):
            for profiles in self.without_failures(self._changed_profiles, some.tolist()):
                for few in slices(profiles, _PROFILES_PER_COMMIT):
                    transaction = self.transaction()
                    write_profiles(transaction, dict(few))
                    transaction.commit()
                self._published += len(profiles)

    def _changed_profiles(self, numbers: Sequence[int]) -> list[tuple[str, Profile | None]]:
        """None withdraws a profile. An inherited one that is still good is left out."""
        people = np.array(numbers, np.int64)
        names, exists = self.mirror.people.named(people), self.mirror.exists[people]
        composed = iter(self._composer.profiles(people[exists]))
        profiles = [next(composed) if one else None for one in exists.tolist()]

        rows = np.flatnonzero(self._inherited[people])
        stored = read_documents(self.store, [names[row] for row in rows.tolist()])
        distances = np.array(
            [
                distance_from(document, profiles[row], exactly=not self._resumes)
                for row, document in zip(rows.tolist(), stored, strict=True)
            ]
        )
        stays = distances <= _INHERITED_SHARE * self.store.settings.tolerance
        for tracker in self.trackers:
            tracker.keep(people[rows[stays]], distances[stays])
        self._inherited[people], kept = False, set(rows[stays].tolist())
        return [
            pair for row, pair in enumerate(zip(names, profiles, strict=True)) if row not in kept
        ]

    def _save_predictor(self) -> None:
        predictor = self._assessor.predictor
        is_time = not self.live or time.monotonic() > self._saved_at + _SECONDS_BETWEEN_SAVES
        if predictor.examples > self._saved_examples and is_time:
            transaction = self.transaction()
            write_predictor(transaction, self._learned_under, predictor.to_bytes())
            transaction.commit()
            self._saved_examples, self._saved_at = predictor.examples, time.monotonic()

    def _retire_old_models(self) -> None:
        """Once every owner has been through all its people, no profile names an earlier model."""
        if self._has_retired or not self._is_complete:
            return
        if self._owners == 1 or read_progress(self.store)[1][self.name].finished:
            transaction = self.transaction()
            retire_old_models(transaction)
            transaction.commit()
            self._has_retired = True
