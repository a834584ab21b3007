"""Settings: from options, else `TIECAST_*` variables, else `tiecast.toml`."""

import os
import tomllib
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import msgspec

from tiecast.errors import SettingsError, StoreError
from tiecast.models.names import normalise_labels
from tiecast.models.privacy.sensitive import Group
from tiecast.state.redis.keys import DEFAULT_NAMESPACE
from tiecast.state.store_settings import Method, StoreSettings

if TYPE_CHECKING:
    from tiecast.state.preferences import Choices
    from tiecast.state.redis.store import Store
    from tiecast.streams.identity import Identities

SETTINGS_FILE = Path("tiecast.toml")
EMBEDDED_FOLDER = Path(".tiecast")
LISTS = ("member_domains", "excluded", "ties_only", "sensitive", "allow_sensitive")
Aliases = dict[str, str | list[str]]


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """None leaves a shaping setting to the store: what it remembers, or else the default."""

    redis: str | None = None
    namespace: str = DEFAULT_NAMESPACE
    model: str | None = None

    method: Method | None = None
    topics: int | None = None
    tolerance: float | None = None
    min_support: int | None = None
    max_recipients: int | None = None
    min_writers: int | None = None
    half_life: float | None = None
    tag_window: int | None = None
    stem_tags: bool | None = None

    secret: str | None = None
    aliases: Aliases | str | None = None  # the table, or a TOML file that holds it
    member_domains: list[str] | None = None
    excluded: list[str] = []
    ties_only: list[str] = []
    keep_automatic: bool | None = None
    opt_in: bool | None = None
    sensitive: list[str] | None = None  # more terms for the shipped list
    allow_sensitive: list[str] | None = None  # groups of that list

    token: str | None = None  # what callers of `tiecast serve` must present
    lookup_token: str | None = None  # a second one, which can only look up

    kafka: str | None = None
    topic_prefix: str = "tiecast"
    kafka_security_protocol: str | None = None
    kafka_sasl_mechanism: str | None = None
    kafka_username: str | None = None
    kafka_password: str | None = None
    kafka_ca_file: str | None = None
    kafka_cert_file: str | None = None
    kafka_key_file: str | None = None

    def __post_init__(self) -> None:
        if self.secret == "":
            raise SettingsError("the secret is empty; give one, or leave the setting out")

    def __repr__(self) -> str:
        return f"Settings(namespace={self.namespace!r}, ...)"  # several fields are secrets

    @classmethod
    def load(cls, options: Mapping[str, Any] | None = None) -> "Settings":
        variables = {
            name: value
            for name in cls.__struct_fields__
            for value in [os.environ.get(f"TIECAST_{name.upper()}")]
            if value or (value == "" and name == "secret")
        }
        given = {name: value for name, value in (options or {}).items() if value is not None}
        fields: dict[str, Any] = {}
        for place, values in (
            (f"{SETTINGS_FILE}", _read_toml(SETTINGS_FILE) if SETTINGS_FILE.exists() else {}),
            ("the TIECAST_* variables", variables),
            ("the options", given),
        ):
            for key, value in values.items():
                name = key.replace("-", "_")
                listed = name in LISTS and isinstance(value, str)
                fields[name] = [one for one in value.split(",") if one.strip()] if listed else value
            settings: Settings = _converted(fields, cls, place)
        return settings

    def shaping(self) -> dict[str, Any]:
        """The fields of the store's StoreSettings that are set."""
        from tiecast.streams.identity import secret_check

        fields = {name: getattr(self, name, None) for name in StoreSettings.__struct_fields__}
        if self.member_domains is not None:
            domains = {one.strip().lower().lstrip("@.") for one in self.member_domains}
            fields["member_domains"] = sorted(domains)
        if self.allow_sensitive is not None:
            groups = normalise_labels(self.allow_sensitive)
            if set(groups) - set(get_args(Group)):
                raise SettingsError(f"allow-sensitive takes some of {', '.join(get_args(Group))}")
            fields["allow_sensitive"] = groups
        set_fields = {name: value for name, value in fields.items() if value is not None}
        return set_fields | {"secret_check": secret_check(self.secret)}

    def redis_url(self, *, write: bool = False) -> str:
        """The Redis that was named, or else this folder's embedded one, started if need be."""
        if self.redis:
            return self.redis
        if not write and not EMBEDDED_FOLDER.is_dir():
            raise StoreError(
                "this folder has no store; make one with `tiecast replay`, or pass --redis URL"
            )
        from tiecast.state.redis.embedded import embedded_redis

        url = embedded_redis(EMBEDDED_FOLDER)
        if not write:
            self._upgrade(url, settle=True)  # nobody else would: it is this folder's own
        return url

    def open_store(self, *, write: bool = False, fresh: bool = False) -> "Store":
        """To write: make the store if need be, and give it the identity rules and pinned model."""
        from tiecast.state.redis.store import Store, as_store_settings

        if not write:
            return Store.open(self.redis_url(), self.namespace)
        from tiecast.streams.ingest.identity_rules import add_rules

        # All that can be wrong with the settings shows before `fresh` deletes anything.
        as_store_settings(self.shaping())
        aliases = self.alias_table()
        if self.model:
            from tiecast.streams.train.pinning import load_pinned, pin

            model = load_pinned(self.model, self.topics)
        url = self.redis_url(write=True)
        self._upgrade(url, only_blocks=fresh)
        choices = self._lasting_choices(url) if fresh else {}
        store = Store.create(url, self.namespace, fresh=fresh, **self.shaping())
        if aliases or self.excluded or self.ties_only or self.sensitive is not None:
            rules = self.identities(store), aliases, self.excluded, self.ties_only, self.sensitive
            store.atomically(lambda transaction: add_rules(transaction, *rules))
        if choices:
            from tiecast.streams.ingest.preferences import adopt_choices

            adopt_choices(store, self.identities(store), choices)
        if self.model:
            store.atomically(lambda transaction: pin(transaction, model))
        return store

    def identities(self, store: "Store") -> "Identities":
        from tiecast.streams.identity import Identities

        return Identities(store, self.secret)

    def _lasting_choices(self, url: str) -> "dict[str, Choices]":
        """What people chose outlasts a fresh start, unless their hashes will differ."""
        from tiecast.state.preferences import scan_choices
        from tiecast.state.redis.store import Store

        with closing(Store(url, self.namespace)) as store, suppress(StoreError):
            store.refresh()
            if store.settings.secret_check in (None, self.shaping()["secret_check"]):
                return scan_choices(store)
        return {}

    def _upgrade(self, url: str, *, only_blocks: bool = False, settle: bool = False) -> None:
        from tiecast.state.redis.store import Store

        with closing(Store(url, self.namespace)) as store:
            with suppress(StoreError):  # whoever opens the store next says what is wrong
                store.refresh()
            if store.is_outdated:
                from tiecast.streams import replay, upgrade

                (upgrade.convert_blocks if only_blocks else upgrade.upgrade)(store)
                if settle:
                    replay.settle(store)

    def alias_table(self) -> Aliases:
        if isinstance(self.aliases, str):
            table = _read_toml(Path(self.aliases))
            inner = table.get("aliases")
            aliases: Aliases = _converted(
                inner if isinstance(inner, dict) else table, Aliases, self.aliases
            )
            return aliases
        return self.aliases or {}


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise SettingsError(f"{path} is not UTF-8; save it in that encoding") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{path} is not valid TOML: {error}") from None
    except OSError as error:
        raise SettingsError(f"cannot read {path}: {error.strerror}") from None


def _converted(values: Mapping[str, Any], kind: Any, place: str) -> Any:
    try:
        return msgspec.convert(values, kind, strict=False)
    except msgspec.ValidationError as error:
        raise SettingsError(f"in {place}: {error}".replace("$.", "")) from None
