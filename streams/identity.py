"""Who an identifier in an event stands for, and whether they count."""

import hmac
import re
from collections.abc import Collection, Iterable
from fnmatch import translate
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from tiecast.models.addresses import is_robot_address
from tiecast.models.names import normalise_person
from tiecast.models.privacy.sensitive import SensitiveTerms
from tiecast.state.identities import Block, read_extra_sensitive, read_identity_rules, resolve_alias
from tiecast.state.redis.store import Reader, Store

if TYPE_CHECKING:
    from tiecast.models.privacy.screen import Screen

_HASHED = re.compile(r"#[0-9a-f]{32}")
_MOST_REMEMBERED = 1_000_000

Cause = Literal["blocked", "automatic", "outsider"]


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
    if not keep_automatic and is_robot_address(name):
        return True
    if not member_domains or "@" not in name:
        return False
    domain = "." + name.rpartition("@")[2]
    return not any(domain.endswith("." + member) for member in member_domains)


def is_pattern(name: str) -> bool:
    return "*" in name


def compile_patterns(patterns: Iterable[str]) -> re.Pattern[str]:
    """`*` stands for any characters, and every other character for itself.

    >>> bool(compile_patterns(["*@lists.x.org"]).match("gas@lists.x.org"))
    True
    """
    literal = (re.sub(r"([?\[])", r"[\1]", pattern) for pattern in patterns)
    return re.compile("|".join(map(translate, literal)) or "(?!)")


def read_sensitive_terms(reader: Reader) -> SensitiveTerms:
    """What this store holds to be sensitive."""
    return SensitiveTerms(read_extra_sensitive(reader), reader.settings.allow_sensitive)


class Identities(dict[str, str | None]):
    """Maps a normalised name to the stored one, or to None for someone who is left out.

    The store holds the rules. `reload` must follow each change of `read_rules_version`.
    """

    def __init__(self, store: Store, secret: str | None = None) -> None:
        self._store = store
        self._secret = secret
        self.reload()

    def reload(self) -> None:
        require_secret(self._store, self._secret)
        self._salt, self.aliases, self.blocks, self.rules = read_identity_rules(self._store)
        self._extra_sensitive = read_extra_sensitive(self._store)
        self._block_salts = sorted({key.partition(b":")[0] for key in self.blocks})
        self._excluded, self._ties_only = (
            compile_patterns(map(bytes.decode, self.rules[rule]))
            for rule in ("excluded-patterns", "ties-only-patterns")
        )
        # People who match a pattern under one of their names. Hashes are learned as they come.
        self._ties_only_people = {
            person for alias, person in self.aliases.items() if self.matches_ties_only(alias)
        }
        self._causes: dict[str, Cause] = {}
        vars(self).pop("screen", None)
        self.clear()

    def __missing__(self, name: str) -> str | None:
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
            self._causes.clear()
        settings, keyed = self._store.settings, keyed_name(name, self._secret)
        person = self.aliases.get(keyed, keyed)
        # A block on the name in clear comes from a store that had no secret.
        if any(map(self.is_blocked, {person, name})):
            self._causes[name] = "blocked"
        elif keyed not in self.aliases and is_left_out(
            name, settings.member_domains, settings.keep_automatic
        ):
            is_automatic = is_left_out(name, (), settings.keep_automatic)
            self._causes[name] = "automatic" if is_automatic else "outsider"
        if self.matches_ties_only(name):
            self._ties_only_people.add(person)
        self[name] = None if name in self._causes else person
        return self[name]

    def cause(self, name: str) -> Cause | None:
        """Why a normalised name is left out."""
        return self._causes[name] if self[name] is None else None

    @cached_property
    def screen(self) -> "Screen":
        """What private content must pass before anything of it is stored."""
        from tiecast.models.privacy.screen import Screen

        return Screen(SensitiveTerms(self._extra_sensitive, self._store.settings.allow_sensitive))

    @property
    def are_hashed(self) -> bool:
        return self._secret is not None

    def keyed(self, name: str) -> str:
        return keyed_name(normalise_person(name), self._secret)

    def person(self, name: str) -> str:
        """The stored name, whether or not they are left out."""
        keyed = self.keyed(name)
        return self.aliases.get(keyed, keyed)

    def names_of(self, person: str) -> list[str]:
        """The stored name, then its aliases."""
        return [person, *sorted(alias for alias, one in self.aliases.items() if one == person)]

    def digest(self, person: str, salt: bytes | None = None) -> bytes:
        """A salted hash that stands for a stored name in a list that must not reveal it."""
        return hmac.digest(salt or self._salt, person.encode(), "sha256")[:16]

    def block_keys(self, person: str) -> list[bytes]:
        """Where a block of this name would be, under each salt in use. New ones take the first."""
        salts = self._block_salts or [self._salt]
        return [b"%s:%s" % (salt, self.digest(person, salt).hex().encode()) for salt in salts]

    def block_of(self, person: str) -> Block | None:
        """The latest, whether in force or lifted."""
        keys = self.block_keys(person) if self.blocks else []
        return max(filter(None, map(self.blocks.get, keys)), default=None)

    def is_forgotten(self, person: str) -> bool:
        return (block := self.block_of(person)) is not None and block.in_force

    def is_blocked(self, person: str) -> bool:
        """Forgotten or excluded."""
        return (
            self.is_forgotten(person)
            or self._is_listed("excluded", person)
            or self._excluded.match(person) is not None
        )

    def is_ties_only(self, person: str) -> bool:
        """Whether nothing that they write, save or declare may be kept."""
        if self._store.settings.opt_in and person.encode() not in self.rules["volunteers"]:
            return True
        return (
            person in self._ties_only_people
            or self._is_listed("ties-only", person)
            or (bool(self.rules["ties-only-patterns"]) and self.matches_ties_only(person))
        )

    def matches_ties_only(self, name: str) -> bool:
        """Whether a normalised name, in clear, matches one of the patterns of `ties_only`."""
        return self._ties_only.match(name) is not None

    def _is_listed(self, rule: Literal["excluded", "ties-only"], person: str) -> bool:
        return bool(self.rules[rule]) and self.digest(person) in self.rules[rule]
