"""Which of Redis's errors are worth waiting out."""

import redis

_PASSING = (
    redis.ConnectionError,
    redis.TimeoutError,
    redis.OutOfMemoryError,
    redis.ReadOnlyError,
)
# A full disk, a long script of someone else's, a missing replica or primary.
_PASSING_REPLIES = ("MISCONF", "BUSY", "NOREPLICAS", "MASTERDOWN", "OOM")


def may_pass(error: redis.RedisError) -> bool:
    """Whether Redis refused a step whole, for a cause outside tiecast.

    >>> may_pass(redis.ConnectionError()), may_pass(redis.ResponseError("WRONGTYPE"))
    (True, False)
    """
    return isinstance(error, _PASSING) or str(error).startswith(_PASSING_REPLIES)
