"""What people have hidden or confirmed, as topics and terms, and which terms must not spread."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from tiecast.models.model import Model
from tiecast.models.privacy.interests import WORDS_PER_TOPIC, TopicMatcher, covers
from tiecast.state.preferences import Preferences, read_preferences, scan_preferences
from tiecast.state.redis.store import Store
from tiecast.streams.identity import read_sensitive_terms


class Consent:
    """Interests are stored as words, and matched anew with the topics of each model."""

    def __init__(self, store: Store, model: Model) -> None:
        self._store, self._topics = store, model.topics
        self.is_sensitive = read_sensitive_terms(store).is_sensitive
        self.choices = {
            person: said for person, said in scan_preferences(store).items() if _has_choices(said)
        }

    def reread(self, people: Sequence[str]) -> None:
        for person, said in zip(people, read_preferences(self._store, people), strict=True):
            self.choices.pop(person, None)
            if _has_choices(said):
                self.choices[person] = said

    def adopt(self, model: Model) -> list[str]:
        """Match with the new keywords of the same topics. Returns whose choices that affects."""
        before = self._meanings()
        self._topics = model.topics
        vars(self).pop("_matcher", None)
        return [person for person, meaning in self._meanings().items() if meaning != before[person]]

    def among(self, people: Sequence[str]) -> Iterator[tuple[int, str]]:
        """The place and name of each who has hidden or confirmed something."""
        if self.choices:
            yield from (pair for pair in enumerate(people) if pair[1] in self.choices)

    def hides(self, person: str, term: str) -> bool:
        return person in self.choices and covers(self.choices[person].hidden, term)

    def hidden_topics(self, person: str) -> list[int]:
        return self._matcher.topics(self.choices[person].hidden) if person in self.choices else []

    def confirmed_topics(self, person: str) -> list[list[int]]:
        """For each confirmed interest that some topic may show, the topics that it could mean."""
        barred = set(self.hidden_topics(person))
        barred.update(self._topics.hidden.nonzero()[0].tolist() if self._topics else ())
        meanings = (self._matcher.topics([one]) for one in self.choices[person].confirmed)
        return [allowed for topics in meanings if (allowed := sorted(set(topics) - barred))]

    def _meanings(self) -> dict[str, object]:
        return {one: (self.hidden_topics(one), self.confirmed_topics(one)) for one in self.choices}

    @cached_property
    def _matcher(self) -> TopicMatcher:
        topics = self._topics
        size = topics.size if topics else 0
        keywords = [topics.keywords(one, WORDS_PER_TOPIC) for one in range(size) if topics]
        return TopicMatcher([[word for word, _ in words] for words in keywords])


def _has_choices(said: Preferences) -> bool:
    return bool(said.hidden or said.confirmed)
