"""Results compared with JSON files that were written by an earlier run."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
from xxhash import xxh32_hexdigest

from tiecast.client import Client
from tiecast.queries.results import Lookup
from tiecast.state.people import read_people

_UPDATE = "pytest --tiecast-update"
_DECIMALS = 4
_SHOWN_DIFFERENCES = 30
_LONGEST_NAME = 100
_ABSENT = object()


class Snapshots:
    """The snapshots of one test: `folder`/`test`.json, then `test`.2.json and so on."""

    def __init__(self, folder: Path, test: str, *, update: bool = False) -> None:
        self._folder, self._test, self._update = folder, test, update
        self._unnamed = count(1)

    def __call__(self, value: object, name: str | None = None, *, tolerance: float = 0.001) -> None:
        """Raise AssertionError unless `value` equals its snapshot, floats within `tolerance`.

        A Client stands for everyone's profile. In update mode, what differs is written instead.
        """
        __tracebackhide__ = True
        part = name or next(self._unnamed)
        stem = self._test if part == 1 else f"{self._test}.{part}"
        path = self._folder / f"{_file_name(stem)}.json"
        if isinstance(value, Client):
            value = _profiles(value)
        text = msgspec.json.encode(value, order="deterministic")
        actual = json.loads(text, parse_float=lambda number: round(float(number), _DECIMALS))
        if not (fault := _fault(path, actual, tolerance)):
            return
        if not self._update:
            raise AssertionError(fault)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(actual, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def differences(old: Any, new: Any, tolerance: float, place: str = "") -> Iterator[str]:
    """One line for each value that changed.

    >>> old = {"ann": {"gas": 0.5, "law": 0.5}, "bob": [1]}
    >>> print(*differences(old, {"ann": {"gas": 0.501, "golf": 0.4}, "bob": [2]}, 0.01), sep="; ")
    ann > law: 0.5 -> nothing; ann > golf: nothing -> 0.4; bob > 0: 1 -> 2
    """
    if isinstance(old, list) and isinstance(new, list):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            inner = f"{place} > {key}" if place else str(key)
            yield from differences(old.get(key, _ABSENT), new.get(key, _ABSENT), tolerance, inner)
    elif isinstance(old, float) and isinstance(new, float) and abs(old - new) <= tolerance:
        return
    elif old != new:
        yield f"{place or 'the value'}: {_shown(old)} -> {_shown(new)}"


def _fault(path: Path, actual: Any, tolerance: float) -> str | None:
    try:
        stored = json.loads(path.read_bytes())
    except FileNotFoundError:
        return f"there is no snapshot {path}; write it with `{_UPDATE}`"
    except ValueError as error:
        return f"the snapshot {path} is not JSON ({error}); write it again with `{_UPDATE}`"
    if not (lines := list(differences(stored, actual, tolerance))):
        return None
    if len(lines) > _SHOWN_DIFFERENCES:
        lines[_SHOWN_DIFFERENCES:] = [f"and {len(lines) - _SHOWN_DIFFERENCES:,} more"]
    return "\n  ".join([f"differs from {path} (snapshot -> now; `{_UPDATE}` accepts it):", *lines])


def _profiles(client: Client) -> dict[str, Any]:
    people = read_people(client.store, "all")
    profiles = zip(people, client.people(people), strict=True)
    return {person: _lasting_part(profile) for person, profile in profiles if profile}


def _lasting_part(profile: Lookup) -> dict[str, Any]:
    """Topics go by label: their numbers, the model's name and `quality` change with any event."""
    interests: dict[str, float] = defaultdict(float)
    for interest in profile.interests:
        interests[interest.label] += interest.score
    terms = {term.term: term.score for term in profile.terms}
    return {"basis": profile.basis, "interests": interests, "terms": terms}


def _shown(value: Any) -> str:
    text = "nothing" if value is _ABSENT else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 200 else text[:200] + "..."


def _file_name(name: str) -> str:
    """Safe in a path, and different for different names.

    >>> _file_name("test_a[x-1]"), _file_name("test_a[x/1]")
    ('test_a[x-1]', 'test_a[x_1]-71bf036a')
    """
    plain = re.sub(r"[^A-Za-z0-9_.\[\]-]", "_", name)[:_LONGEST_NAME]
    return plain if plain == name else f"{plain}-{xxh32_hexdigest(name.encode())}"
