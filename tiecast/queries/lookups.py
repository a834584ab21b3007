"""What the blocking and the async client share: the published documents, and their meaning."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count

import msgspec

from tiecast.errors import InputError, StoreError
from tiecast.queries.results import Lookup, Topic
from tiecast.state.published import Json, get_topics
from tiecast.state.redis.store import Store

_TOPICS_PER_READ = 200

decode_lookup = msgspec.json.Decoder(Lookup).decode
decode_topic = msgspec.json.Decoder(Topic).decode


def several(values: Iterable[str]) -> list[str]:
    """A string is iterable too, and would quietly be taken letter by letter."""
    if isinstance(values, str):
        raise InputError("give a list, not one string")
    return list(values)


def is_doubtful(profile: Lookup | None, min_quality: float | None) -> bool:
    """Whether to serve the popular profile instead. No prediction counts as too low a one.

    >>> inferred = Lookup([], "inferred", None, [], [], "model")
    >>> is_doubtful(inferred, None), is_doubtful(inferred, 0.3)
    (False, True)
    """
    if min_quality is None:
        return False
    if not 0 <= min_quality <= 1:
        raise InputError("the least quality must be between 0 and 1")
    return profile is not None and profile.basis != "own" and (profile.quality or 0) < min_quality


def as_popular(document: Json, fallback: bool) -> Lookup:
    if document is None:
        raise StoreError("no profile has been published yet; `tiecast status` shows the progress")
    profile = decode_lookup(document)
    profile.fallback = fallback
    return profile


def gated(documents: Sequence[Json], min_quality: float | None) -> list[Lookup | None]:
    """The profiles that `get_profiles` read."""
    profiles = [decode_lookup(one) if one else None for one in documents[:-1]]
    return [
        as_popular(documents[-1], fallback=True) if is_doubtful(one, min_quality) else one
        for one in profiles
    ]


def all_topics(store: Store, model: str) -> Iterator[Topic]:
    for start in count(0, _TOPICS_PER_READ):
        topics = read_topics(store, model, range(start, start + _TOPICS_PER_READ))
        yield from topics
        if len(topics) < _TOPICS_PER_READ:
            return


def read_topics(store: Store, model: str, numbers: Iterable[int]) -> list[Topic]:
    """Those of the topics that the model has."""
    return [decode_topic(one) for one in get_topics(store, model, numbers) if one]
