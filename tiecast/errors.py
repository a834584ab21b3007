"""The errors that users are meant to read. Every layer may import this module."""


class TiecastError(Exception):
    """A fault whose message names the cause, and the way out, in one line."""


class SettingsError(TiecastError):
    """A setting is invalid, or conflicts with the one that shaped the store."""


class InputError(TiecastError):
    """A file or an argument cannot be used."""


class InvalidEventError(TiecastError):
    """An event breaks the schema or a limit. The message never quotes the event's values."""


class StoreError(TiecastError):
    """Redis is reachable but not fit to use."""


class StoreBusyError(StoreError):
    """The store is being emptied or restored."""


class BrokerError(TiecastError):
    """Kafka is unreachable, or no longer has what the store needs."""


class ConflictError(TiecastError):
    """What a transaction read has changed. Nothing was written: read again and retry."""


class DeposedError(TiecastError):
    """Another worker has claimed this partition or stage. Nothing was written."""
