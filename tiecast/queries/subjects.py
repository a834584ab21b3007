"""Where `who` looks for a topic, or for some words."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import TYPE_CHECKING

from tiecast.errors import InputError, InvalidEventError
from tiecast.models.clock import day_of
from tiecast.models.names import normalise_label
from tiecast.queries.lookups import read_topics
from tiecast.queries.results import Evidence, Topic
from tiecast.queries.who import ListMatches, Matches
from tiecast.state.catalogue import term_subject, topic_subject
from tiecast.state.redis.store import Store
from tiecast.streams.events import epoch_seconds

if TYPE_CHECKING:
    from tiecast.queries.texts import Interpreter

Time = float | str | datetime
_MOST_DECLARED_WORDS = 8


def of_words(store: Store, reader: "Interpreter", words: str, since: Time | None) -> list[Matches]:
    from tiecast.queries.keywords import KeywordMatches, Question

    keywords = KeywordMatches(store, Question(store, reader.read([words])), _first_day(since))
    if since is not None:  # the lists have no dates
        return [keywords]
    subjects = _declared_subjects(words)
    listed = ListMatches(store, subjects)
    # Topics rest on private mail too, so beside keywords they would pass for uses of the word. They
    # answer alone, as `who` by topic would, unless the thresholds are lifted or the store has mail
    # from before there were keywords.
    follow_keywords = store.settings.min_writers == 1 or store.settings.upgraded_from
    if follow_keywords or not (keywords.count or next(listed.best_first(), None)):
        shares = reader.topics_of(words)
        topics = read_topics(store, reader.model.version, shares)
        subjects |= _topic_subjects(
            (one, shares[one.topic] * keywords.least_score) for one in topics
        )
        listed = ListMatches(store, subjects)
    return [keywords, listed]


def of_topic(store: Store, topic: Topic, since: Time | None) -> list[Matches]:
    if since is not None:
        raise InputError("`since` needs words: a topic's list has no dates")
    if topic.hidden:
        return []
    listed = ListMatches(store, _topic_subjects([(topic, 1)]))
    if next(listed.best_first(), None):
        return [listed]
    # The lists of a new model take a while to fill. Meanwhile the topic's words stand in for it.
    from tiecast.queries.keywords import KeywordMatches, question_of_topic

    return [KeywordMatches(store, question_of_topic(store, topic))]


def _declared_subjects(words: str) -> dict[str, Evidence]:
    """The declared terms that a few words may stand for, as a phrase or singly.

    >>> {one.keyword: one.share for one in _declared_subjects(" Natural gas ").values()}
    {'natural': 0.25, 'gas': 0.25, 'natural gas': 1.0}
    """
    if not 0 < len(words.split(maxsplit=_MOST_DECLARED_WORDS)) <= _MOST_DECLARED_WORDS:
        return {}
    phrase = normalise_label(words)
    terms = dict.fromkeys(phrase.split(), 0.5 / len(phrase.split())) | {phrase: 1.0}
    return {term_subject(term): Evidence(term, weight) for term, weight in terms.items()}


def _first_day(since: Time | None) -> int:
    """
    >>> list(map(_first_day, [None, "1970-01-31", datetime(1970, 1, 2), 86_400]))
    [0, 30, 1, 1]
    """
    try:
        seconds = epoch_seconds(since.isoformat() if isinstance(since, date) else since or 0)
    except InvalidEventError:
        raise InputError("`since` must be a date, such as 2024-03-01, or epoch seconds") from None
    return max(day_of(seconds), 0)


def _topic_subjects(topics: Iterable[tuple[Topic, float]]) -> dict[str, Evidence]:
    return {
        topic_subject(one.model, one.topic): Evidence(one.label, weight, topic=one.topic)
        for one, weight in topics
    }
