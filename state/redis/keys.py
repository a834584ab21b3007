"""Where things are in Redis."""

import re

from tiecast.errors import SettingsError

DEFAULT_NAMESPACE = "tiecast"


class Keys:
    """Published keys, and under `state` the internal ones, so that an ACL can tell them apart.

    A user's text comes last in a key, where it cannot be mistaken for another part.

    >>> keys = Keys("tiecast")
    >>> keys.public("person", "ann"), keys.private("own", "ann")
    ('tiecast:person:ann', 'tiecast:state:own:ann')
    """

    def __init__(self, namespace: str) -> None:
        if not re.fullmatch(r"[\w.-]+", namespace, re.ASCII):
            raise SettingsError("a namespace may hold only letters, digits, `_`, `.` and `-`")
        self.namespace = namespace
        self.about = self.public("about")
        self.meta = self.private("meta")
        self.changes = self.private("changes")
        self.blocks = self.private("blocks")
        self.freeing = self.private("freeing")
        self.backup = [self.private("backup"), self.private("backup", "queue")]

    def public(self, *parts: str) -> str:
        return f"{self.namespace}:{':'.join(parts)}"

    def private(self, *parts: str) -> str:
        return f"{self.namespace}:state:{':'.join(parts)}"
