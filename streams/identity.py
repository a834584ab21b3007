"""Who an identifier in an event stands for, and whether they count."""

import hmac
import re
from collections.abc import Collection

from tiecast.models.names import normalise_person
from tiecast.state.identities import read_identity_rules, resolve_alias
from tiecast.state.redis.store import Store

_HASHED = re.compile(r"#[0-9a-f]{32}")
_AUTOMATIC = re.compile(
    r"(?:[^@]*[._+-])?(?:no[._-]?reply|do[._-]?not[._-]?reply)(?:[._+-][^@]*)?@"
    r"|(?:mailer-daemon|postmaster|bounces?|notifications?)(?:[+][^@]*)?@"
)
_MOST_REMEMBERED = 1_000_000


def keyed_name(name: str, secret: str | None) -> str:
    """A normalised name as it is stored: with a secret, half of its HMAC-SHA-256.

    A name that a producer has hashed already stays as it is.

    >>> keyed_name("ann@x.org", None), len(keyed_name("ann@x.org", "secret"))
    ('ann@x.org', 33)
    """
    if secret is None or _HASHED.fullmatch(name):
        return name
    return "#" + hmac.digest(secret.encode(), name.encode(), "sha256")[:16].hex()


def secret_check(secret: str | None) -> str | None:
    # Not a normalised name, so it is nobody's hash.
    return keyed_name("Secret check", secret)[:9] if secret else None


def require_secret(store: Store, secret: str | None) -> None:
    """Refuse a secret other than the store's, which would quietly match nobody."""
    store.require_settings({"secret_check": secret_check(secret)})


def stored_name(store: Store, name: str, secret: str | None = None) -> str:
    """The name under which a reader finds someone."""
    return resolve_alias(store, keyed_name(normalise_person(name), secret))


def is_left_out(name: str, member_domains: Collection[str], keep_automatic: bool) -> bool:
    """Whether a normalised address is automatic or an outsider's. One with no domain is neither.

    >>> is_left_out("no-reply@x.org", (), False), is_left_out("ann@eu.x.org", ["x.org"], False)
    (True, False)
    """
    if not keep_automatic and _AUTOMATIC.match(name):
        return True
    if not member_domains or "@" not in name:
        return False
    domain = "." + name.rpartition("@")[2]
    return not any(domain.endswith("." + member) for member in member_domains)


class Identities(dict[str, str | None]):
    """Maps a normalised name to the stored one, or to None for someone who is left out.

    The store holds the rules. `reload` must follow each new generation.
    """

    def __init__(self, store: Store, secret: str | None = None) -> None:
        self._store = store
        self._secret = secret
        self.reload()

    def reload(self) -> None:
        require_secret(self._store, self._secret)
        self._salt, self.aliases, self.blocked, self._ties_only = read_identity_rules(self._store)
        self.clear()

    def __missing__(self, name: str) -> str | None:
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        settings, keyed = self._store.settings, keyed_name(name, self._secret)
        person = self.aliases.get(keyed, keyed)
        outside = keyed not in self.aliases and is_left_out(
            name, settings.member_domains, settings.keep_automatic
        )
        self[name] = None if outside or self.is_blocked(person) else person
        return self[name]

    def keyed(self, name: str) -> str:
        return keyed_name(normalise_person(name), self._secret)

    def person(self, name: str) -> str:
        """The stored name, whether or not they are left out."""
        keyed = self.keyed(name)
        return self.aliases.get(keyed, keyed)

    def digest(self, person: str) -> bytes:
        """A salted hash that stands for a stored name in a list that must not reveal it."""
        return hmac.digest(self._salt, person.encode(), "sha256")[:16]

    def is_blocked(self, person: str) -> bool:
        return bool(self.blocked) and self.digest(person) in self.blocked

    def is_ties_only(self, person: str) -> bool:
        return bool(self._ties_only) and self.digest(person) in self._ties_only
