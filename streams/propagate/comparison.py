"""Whether a stored profile is still good, so that a new owner need not rewrite it."""

import math
from collections.abc import Callable, Sequence
from operator import attrgetter, sub
from typing import Any

import msgspec

from tiecast.state.profiles import Profile, decode_profile, encode_profile

_QUALITY_DRIFT = 0.05  # the predictor moves a little with each example

_fixed_part = attrgetter("basis", "model", "declared")
_topic, _term, _tags = attrgetter("topic", "label"), attrgetter("term"), attrgetter("tags")
_score = attrgetter("score")
_encode = msgspec.json.Encoder().encode


def distance_from(document: bytes | None, new: Profile | None, *, exactly: bool) -> float:
    """How far (L1) the vectors behind a stored profile need be from those behind a new one.

    Infinite if they differ in more than their scores, or must be `exactly` the same and are not.
    """
    if document is None or new is None:
        return 0 if document is None and new is None else math.inf
    # The popular vector may have used up the tolerance already.
    if exactly or new.basis == "popular":
        return 0 if document == encode_profile(new) else math.inf
    try:
        old = decode_profile(document)
    except msgspec.DecodeError:
        return math.inf
    if (
        _fixed_part(old) != _fixed_part(new)
        or (old.quality is None) != (new.quality is None)
        or abs((old.quality or 0) - (new.quality or 0)) > _QUALITY_DRIFT
        or _encode(old.keywords) != _encode(new.keywords)
    ):
        return math.inf
    return max(
        _list_distance(old.interests, new.interests, _topic),
        _list_distance(old.own, new.own, _topic),
        _list_distance(old.inferred, new.inferred, _topic),
        _list_distance(old.terms, new.terms, _term),
        _list_distance(old.tag_topics, new.tag_topics, _tags),
    )


def _list_distance(old: Sequence[Any], new: Sequence[Any], subject: Callable[[Any], Any]) -> float:
    """The cost of restoring the old scores, and of shrinking the unlisted rest to stay below them.

    It counts twice, since the vector must still sum to 1.

    >>> from tiecast.state.profiles import Term
    >>> _list_distance([Term("gas", 0.25)], [Term("gas", 0.5)], _term)
    1.0
    """
    if old == new:
        return 0
    before = dict(zip(map(subject, old), map(_score, old), strict=True))
    aligned, scores = list(map(before.get, map(subject, new))), list(map(_score, new))
    if len(old) != len(new) or None in aligned:
        return math.inf
    shrinkage = 1 - old[-1].score / scores[-1] if scores[-1] > old[-1].score else 0
    return float(
        2 * (sum(map(abs, map(sub, aligned, scores))) + shrinkage * max(1 - sum(scores), 0))
    )
