"""The stage that keeps the keyword index, which `who`, `rank` and `similar` read."""

import time
from collections.abc import Callable, Iterator

from tiecast.state.changelog import Changes
from tiecast.state.keywords.index import write_frequencies
from tiecast.state.messages import read_senders, read_window, trim_messages, window_for
from tiecast.state.people import slices
from tiecast.streams.follower import Follower
from tiecast.streams.keywords.mirror import Mirror
from tiecast.streams.keywords.writer import Writer

_PEOPLE_PER_READ = 500
# Nobody waits on a replay. Live, a commit must not keep a lookup waiting.
_TERMS_PER_COMMIT, _TERMS_PER_LIVE_COMMIT = 2_000_000, 200_000
# Resting between rounds lets one person's changes merge, and leaves the processor to other stages.
_REST_PER_SECOND_OF_WORK, _LONGEST_REST = 8, 4.0


class Keywords(Follower):
    """Works in rounds: reread what has changed, then publish everyone whom that affects."""

    name = "keywords"
    reads_own_interests = False
    settings_used = ()  # `absorb` decides, since the sensitive words are not among the settings

    def rebuild(self) -> None:
        self._terms_version = self.model.terms_version
        self._mirror = Mirror(self.store, self.model)
        self._writer = Writer(self.store, self._mirror)
        if self._mirror.window < window_for(0):
            # Ingest shortens the windows only of those who write.
            for senders in slices(read_senders(self.store), _PEOPLE_PER_READ):
                self._commit(trim_messages, senders, self._mirror.window)
        self._round: Iterator[bool] | None = self._run_round()
        self._noted: list[Changes] = []

    def absorb(self, changes: Changes) -> None:
        has_new_terms = changes.settings or self.model.terms_version != self._terms_version
        if has_new_terms or read_window(self.store) != self._mirror.window:
            self.rebuild()
        else:
            self._noted.append(changes)

    def work(self) -> bool:
        if self._round is None:
            self._start_round()
        if self._round is not None and not next(self._round, False):
            self._round = None
        return self._round is not None or bool(self._noted)

    def _start_round(self) -> None:
        changes, self._noted = Changes.merged(self._noted), []
        if not (self._is_relevant(changes) or self.today != self._mirror.keywords.today):
            return
        if self._mirror.note(changes):
            self._writer.unchecked += changes.forgotten
            self._round = self._run_round()
        else:
            self.rebuild()

    def _is_relevant(self, changes: Changes) -> bool:
        documents = changes.messages or changes.posts or changes.files
        may_end_a_list = changes.ties and self._mirror.lists
        return bool(documents or changes.preferences or changes.forgotten or may_end_a_list)

    def _run_round(self) -> Iterator[bool]:
        """Yields after each bounded slice."""
        mirror, writer = self._mirror, self._writer
        milestone, today, started = self.milestone(), self.today, time.process_time()
        for some in slices(mirror.take_unread(), _PEOPLE_PER_READ):
            self.without_failures(mirror.read, some)
            yield True
        people = mirror.apply(today)
        for terms, frequencies in writer.changed_frequencies():
            self._commit(write_frequencies, terms, frequencies)
        self._commit(writer.write_totals)
        most_terms = _TERMS_PER_LIVE_COMMIT if self.live else _TERMS_PER_COMMIT
        for batch in writer.batches(people, most_terms):
            self._commit(writer.write_people, batch)
            yield True
        self._commit(writer.write_popular)
        self.reach(milestone)
        rest = (time.process_time() - started) * _REST_PER_SECOND_OF_WORK
        self.rest(min(rest, _LONGEST_REST))

    def _commit(self, write: Callable[..., None], *arguments: object) -> None:
        transaction = self.transaction()
        fencing = len(transaction.writes)
        write(transaction, *arguments)
        if len(transaction.writes) > fencing:
            transaction.commit()
