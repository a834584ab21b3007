"""The events' JSON Schema, generated from their types."""

from typing import Any, get_args

import msgspec

from tiecast.streams.events import Event

_KNOWN_FIELDS = {
    msgspec.json.encode(kind.__struct_config__.tag): {"type", *kind.__struct_fields__}
    for kind in get_args(Event)
}
_read_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def json_schema() -> dict[str, Any]:
    """
    >>> json_schema()["$defs"]["Tie"]["required"]
    ['type', 'time', 'user', 'other']
    """
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "tiecast event",
        **msgspec.json.schema(Event),
    }


def ignored_fields(payload: bytes) -> list[str]:
    """The fields of a valid event that its type does not have: often a misspelling.

    >>> ignored_fields(b'{"type": "bookmark", "time": 0, "user": "a", "url": "u", "tag": "gas"}')
    ['tag']
    """
    try:
        fields = _read_fields(payload)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):  # where `decode` skips
        return []
    return sorted(fields.keys() - _KNOWN_FIELDS.get(bytes(fields["type"]), fields.keys()))
