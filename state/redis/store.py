"""One namespace of one Redis: its format version, its settings, and bulk access to it."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

import msgspec

from tiecast.errors import ConflictError, SettingsError, StoreBusyError, StoreError
from tiecast.state.changelog import LOG_START
from tiecast.state.redis import scripts
from tiecast.state.redis.connection import connect
from tiecast.state.redis.embedded import rewrite_append_only_file
from tiecast.state.redis.fitness import refuse_unfit_server
from tiecast.state.redis.keys import DEFAULT_NAMESPACE, Keys
from tiecast.state.redis.transaction import (
    Argument,
    Command,
    Transaction,
    new_token,
    pack,
    requests_of,
    unpack,
)
from tiecast.state.store_settings import CHANGEABLE, StoreSettings

FORMAT_VERSION = 2
Result = TypeVar("Result")

# What `about` holds while the namespace is no store.
_CLEARING, RESTORING = b"clearing", b"restoring"
_BUSY = {
    _CLEARING: "the store is being emptied; if that was cut short, run `replay --fresh` again",
    RESTORING: "the store is being restored; if that was cut short, run `tiecast restore` again",
}
_SECONDS_TO_FREE = 3_600  # in case the process is killed


class Store:
    """Open one with `Store.open` to read, or `Store.create` to write."""

    def __init__(self, url: str, namespace: str = DEFAULT_NAMESPACE) -> None:
        self.url = url
        self.keys = Keys(namespace)
        self.redis = connect(url)
        self.settings = StoreSettings()
        self.is_outdated = False  # then it can be read, but must be upgraded before any write
        self.commit_script = self.redis.register_script(scripts.COMMIT)
        self.read_script = self.redis.register_script(scripts.READ)

    @classmethod
    def open(cls, url: str, namespace: str = DEFAULT_NAMESPACE) -> "Store":
        """Open an existing store, changing nothing."""
        store = cls(url, namespace)
        store.refresh()
        return store

    @classmethod
    def create(
        cls, url: str, namespace: str = DEFAULT_NAMESPACE, *, fresh: bool = False, **wanted: Any
    ) -> "Store":
        """Open a store to write, making it if need be. `wanted` are fields of its StoreSettings."""
        store = cls(url, namespace)
        settings = as_store_settings(wanted)
        refuse_unfit_server(store.redis, store.keys)
        if fresh:
            store.clear(keep_blocks=True)
        if not store.exists():
            store.atomically(lambda transaction: store._initialise(transaction, settings))
        store.refresh()
        store.require_settings(wanted)
        return store

    def require_settings(self, wanted: Mapping[str, Any]) -> None:
        """Refuse settings that conflict with the store's."""
        settings = as_store_settings(wanted)
        for name in wanted:
            self._refuse_conflict(name, getattr(settings, name))

    def refresh(self) -> None:
        """Read the settings again. Raises StoreError if the store is gone or of another format."""
        about = self._about()
        if about is None:
            raise StoreError(
                f"this Redis has no store in the namespace `{self.keys.namespace}`; "
                "`tiecast replay` or `tiecast worker` makes one"
            )
        self.settings = msgspec.convert(about["shape"], StoreSettings)
        self.is_outdated = about["format"] < FORMAT_VERSION or "upgrading" in about

    def read(self, commands: Iterable[Command]) -> list[Any]:
        """Run read-only commands in bulk. Replies are raw: bytes, flat lists, and False for nil."""
        return [
            reply
            for request in requests_of(commands)
            for reply in unpack(self.read_script(args=[request])[0])
        ]

    def read_id(self) -> bytes:
        """What tells this store from an earlier one in the same namespace."""
        return self.read([("HGET", self.keys.meta, "id")])[0] or b""

    def transaction(self) -> Transaction:
        if self.is_outdated:
            raise StoreError(
                "the store was made by an earlier tiecast; "
                "stop that version's workers, and run `tiecast upgrade`"
            )
        return Transaction(self)

    def atomically(self, fill: Callable[[Transaction], Result]) -> Result:
        """Fill a transaction and commit it, again and again until nothing conflicts."""
        while True:
            transaction = self.transaction()
            with contextlib.suppress(ConflictError):
                result = fill(transaction)
                transaction.commit()
                return result

    @contextlib.contextmanager
    def freeing_memory(self) -> Iterator[None]:
        """Meanwhile a full Redis takes any process's commits, except those of new events."""
        self._write_past_maxmemory("SET", self.keys.freeing, "", "EX", _SECONDS_TO_FREE)
        try:
            yield
        finally:
            self.redis.delete(self.keys.freeing)

    def clear(self, *, keep_blocks: bool = False) -> None:
        """Delete the namespace. If interrupted, the store is refused until it is cleared again."""
        self.empty(_CLEARING)
        self.redis.delete(self.keys.about, *([] if keep_blocks else [self.keys.blocks]))

    def empty(self, reason: bytes) -> None:
        """Delete all but the blocks, and refuse every reader and writer until `about` is set."""
        keys = self.keys
        with contextlib.suppress(StoreBusyError):
            self._about()
        self._write_past_maxmemory("SET", keys.about, reason)
        self.redis.unlink(keys.meta, keys.private("offsets"), *keys.backup)
        cursor = None
        while cursor != 0:
            cursor, found = self.redis.scan(cursor or 0, keys.public("*"), count=5_000)
            if doomed := set(found) - {keys.about.encode(), keys.blocks.encode()}:
                self.redis.delete(*doomed)  # UNLINK would leave a full Redis full for a while
        rewrite_append_only_file(self.redis)

    def exists(self) -> bool:
        """Raises StoreError if there is something other than a store that this tiecast reads."""
        return self._about() is not None

    def close(self) -> None:
        self.redis.close()

    def _write_past_maxmemory(self, *command: Argument) -> None:
        self.redis.register_script(scripts.past_maxmemory(scripts.WRITE))(args=[pack([command])])

    def _about(self) -> Mapping[str, Any] | None:
        stored = self.redis.get(self.keys.about)
        return read_about(stored) if isinstance(stored, bytes) else None

    def _initialise(self, transaction: Transaction, settings: StoreSettings) -> None:
        if not transaction.read([("EXISTS", self.keys.about)])[0]:
            write_store_settings(transaction, settings)
            transaction.write(
                *("HSET", self.keys.meta, "id", new_token(), "log", LOG_START),
                *("generation", new_token(), "salt", new_token() + new_token()),
            )

    def _refuse_conflict(self, name: str, wanted: object) -> None:
        stored = getattr(self.settings, name)
        if stored == wanted:
            return
        way_out = "use another --namespace, or start again with `tiecast replay --fresh`"
        if name == "secret_check":
            if stored and not wanted:
                raise SettingsError("the store was made with a secret; set TIECAST_SECRET")
            made = "another secret" if stored else "no secret"
            raise SettingsError(f"the store was made with {made}; {way_out}")
        option = name.replace("_", "-")
        if name in CHANGEABLE:
            way_out = f"change it with `tiecast configure --{option}`"
        raise SettingsError(
            f"the store was made with {option} {'unset' if stored in (None, ()) else stored}, "
            f"not {wanted}; leave the setting out, or {way_out}"
        )


Reader = Store | Transaction


def read_about(stored: bytes) -> Mapping[str, Any]:
    if stored in _BUSY:
        raise StoreBusyError(_BUSY[stored])
    try:
        about = msgspec.json.decode(stored, type=dict[str, Any])
    except msgspec.DecodeError:
        about = {}
    if about.get("format") not in (1, FORMAT_VERSION):
        raise StoreError(
            f"the store has format {about.get('format', 'unknown')} and this tiecast reads "
            f"format {FORMAT_VERSION}; upgrade tiecast or choose another --namespace"
        )
    return about


def as_store_settings(fields: Mapping[str, Any]) -> StoreSettings:
    try:
        return msgspec.convert(fields, StoreSettings)
    except msgspec.ValidationError as error:
        raise SettingsError(f"invalid setting: {error}".replace("$.", "")) from None


def write_store_settings(transaction: Transaction, settings: StoreSettings) -> None:
    about = msgspec.json.encode({"format": FORMAT_VERSION, "shape": settings})
    transaction.write("SET", transaction.keys.about, about)
