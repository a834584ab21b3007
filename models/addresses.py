"""What an address shows by its form alone, so that the order of events cannot matter."""

import re
from functools import lru_cache

_LIST = re.compile(
    r"[^@]*@(?:lists?|listserv|listas|listes|mailman|majordomo|sympa|vger|ml)\.[^.]+\."
    r"|[^@]*@(?:[^@]*\.)?(?:(?:google|yahoo)groups\.com|groups\.io|freelists\.org)$"
    r"|(?:dev|users?|general|commits|issues)@[^@]+\.apache\.org$"
    r"|[^@]+-(?:devel|developers|users|discuss|discussion|list|announce|commits|patches|bugs)@"
    r"|linux-[^@]+@"
)
_ROBOT = re.compile(
    r"(?:[^@]*[._+-])?(?:no[._-]?reply|do[._-]?not[._-]?reply)(?:[._+-][^@]*)?@"
    r"|(?:mailer-daemon|postmaster|bounces?|notifications?|majordomo|listserv"
    r"|syzbot|buildbot|dependabot|jenkins|bugzilla-daemon"
    r"|[^@+]+-(?:bot|robot|bounces))(?:[+][^@]*)?@"
)


@lru_cache(1 << 17)
def is_list_address(address: str) -> bool:
    """Whether a normalised address is a mailing list's. In doubt it is a person's.

    >>> [is_list_address(a) for a in ("gas@lists.x.org", "gas-devel@x.org", "dev@x.org")]
    [True, True, False]
    """
    return _LIST.match(address) is not None


def is_robot_address(address: str) -> bool:
    """Whether a normalised address is a program's.

    >>> [is_robot_address(a) for a in ("no-reply@x.org", "ci-bot+7@x.org", "talbot@x.org")]
    [True, True, False]
    """
    return _ROBOT.match(address) is not None
