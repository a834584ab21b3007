"""Which topics and terms a hidden or confirmed interest means.

An interest is held as words, so that it outlives any model: a word or phrase ("golf"), or several
with commas, as in a topic's label ("golf, tournament, tee").
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache

from tiecast.models.text.languages import stems_of

WORDS_PER_TOPIC = 20  # as many as are published
_WORD = re.compile(r"[^\s,/-]+")


@lru_cache(1 << 16)
def _stems(phrase: str) -> frozenset[str]:
    return frozenset(stems_of(_WORD.findall(phrase.lower())))


def phrases_of(interest: str) -> list[frozenset[str]]:
    """The stems of each."""
    return [stems for part in interest.split(",") if (stems := _stems(part))]


def covers(interests: Collection[str], term: str) -> bool:
    """Whether a keyword, tag or declared term has all the words of one of the interests' phrases.

    >>> [covers(["golf, shadow stack"], one) for one in ("Golf clubs", "shadow stacks", "stack")]
    [True, True, False]
    """
    return any(stems <= _stems(term) for interest in interests for stems in phrases_of(interest))


class TopicMatcher:
    """Made once for a model, from each topic's `WORDS_PER_TOPIC` strongest words.

    >>> matcher = TopicMatcher([["golf", "course", "tee"], ["training", "course"], ["gas"]])
    >>> matcher.topics(["golf, tees, course"]), matcher.topics(["course", "chess"])
    ([0], [0, 1])
    """

    def __init__(self, top_words: Sequence[Sequence[str]]) -> None:
        self._topics: dict[str, set[int]] = defaultdict(set)
        for topic, words in enumerate(top_words):
            for stem in _stems(" ".join(words)):
                self._topics[stem].add(topic)

    def topics(self, interests: Collection[str]) -> list[int]:
        """Those that have at least half of the phrases of some interest."""
        found = set()
        for phrases in map(phrases_of, interests):
            hits = Counter(
                topic
                for stems in phrases
                for topic in set.intersection(*(self._topics.get(one, set()) for one in stems))
            )
            found |= {topic for topic, count in hits.items() if 2 * count >= len(phrases)}
        return sorted(found)
