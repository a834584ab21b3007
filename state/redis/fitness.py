"""Whether a Redis, and the user that tiecast logs in as, can hold a store."""

import logging

import redis

from tiecast.errors import StoreError
from tiecast.state.redis.keys import Keys

_log = logging.getLogger(__name__)

# One command of each category in `acl_rules`, on each kind of key and channel.
_PROBES = """#!lua flags=no-writes
local public, private = ARGV[1], ARGV[2]
for _, command in ipairs({
  {'GET', public}, {'SET', public, ''}, {'UNLINK', public}, {'ZADD', public, 0, ''}, {'SCAN', 0},
  {'HGET', private, ''}, {'HSET', private, '', ''}, {'SADD', private, ''}, {'RPUSH', private, ''},
  {'XADD', private, '*', '', ''}, {'XREAD', 'STREAMS', private, 0},
  {'PUBLISH', public, ''}, {'SUBSCRIBE', private}, {'PUBSUB', 'NUMSUB'},
}) do
  if not redis.acl_check_cmd(unpack(command)) then return command[1] end
end
"""


def acl_rules(keys: Keys) -> str:
    """The least that a writer needs.

    >>> acl_rules(Keys("tiecast"))
    '~tiecast:* &tiecast:* +@read +@write +@pubsub -@dangerous +evalsha +script|load +ping +info'
    """
    own = keys.public("*")
    return f"~{own} &{own} +@read +@write +@pubsub -@dangerous +evalsha +script|load +ping +info"


def no_right(keys: Keys, command: str) -> StoreError:
    return StoreError(
        f"Redis does not let this user run {command} in the namespace `{keys.namespace}`; "
        f"its ACL needs {acl_rules(keys)}"
    )


def refuse_unfit_server(client: redis.Redis, keys: Keys) -> None:
    try:
        server = client.info()
    except redis.exceptions.NoPermissionError:
        _log.warning("this user may not run INFO; see yourself that Redis evicts no keys")
        server = {}
    if int(str(server.get("redis_version", "7")).split(".")[0]) < 7:
        raise StoreError(f"tiecast needs Redis 7 or later, not {server['redis_version']}")
    if server.get("cluster_enabled"):
        raise StoreError("tiecast needs one Redis primary, not a cluster")
    if str(server.get("maxmemory_policy")).startswith("allkeys"):
        raise StoreError(
            f"this Redis may evict tiecast's keys (maxmemory-policy is "
            f"{server['maxmemory_policy']}); set it to noeviction"
        )
    try:
        refused = client.register_script(_PROBES)(args=[keys.public("changed"), keys.meta])
    except redis.exceptions.NoPermissionError:
        refused = b"scripts"
    if refused:
        raise no_right(keys, refused.decode())
