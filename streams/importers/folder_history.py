"""The names of a folder's documents, now and in earlier imports."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from tiecast.streams.importers.state_files import replace_content, state_file


class _Version(msgspec.Struct, array_like=True):
    time: int
    public: bool
    deleted: bool = False


class FolderHistory:
    """The documents that earlier imports of a folder gave, so that the missing are withdrawn.

    A withdrawal is given again by every later import, since nobody knows which reached the store.
    """

    def __init__(self, folder: Path, user: str, files: Iterable[Path]) -> None:
        self._folder, self._user, self._files = folder, user, files

    @cached_property
    def _path(self) -> Path:
        return state_file("documents", str(self._folder.resolve()), self._user)

    @cached_property
    def _versions(self) -> dict[str, _Version]:
        content = self._path.read_bytes() if self._path.exists() else b"{}"
        return msgspec.json.decode(content, type=dict[str, _Version])

    def dated(self, event: dict[str, Any]) -> dict[str, Any]:
        """A file that is back, or is shared otherwise, must be later than its last event."""
        version = _Version(event["time"], event["public"])
        if last := self._versions.get(event["file"]):
            changed = last.deleted or last.public != version.public
            version.time = max(version.time, last.time + changed)
        self._versions[event["file"]] = version
        return {**event, "time": version.time}

    def withdrawals(self) -> list[dict[str, Any]]:
        """To be called after the folder was read. At equal times a deletion wins."""
        present = {document_name(file, self._folder) for file in self._files}
        events: list[dict[str, Any]] = []
        for name, version in sorted(self._versions.items()):
            if name not in present:
                version.deleted = True
                event = {"type": "file", "time": version.time, "user": self._user, "file": name}
                whose = {} if version.public else {"personal": True}
                events.append({**event, "public": False, **whose, "deleted": True})
        if self._versions:
            replace_content(self._path, msgspec.json.encode(self._versions))
        return events


def document_name(file: Path, folder: Path) -> str:
    """Nothing above the folder: a home folder's name is a person's."""
    return printable(file.relative_to(folder).as_posix())


def printable(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")
