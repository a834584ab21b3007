import json

import pytest

from tiecast.streams.importers.event_files import read_files
from tiecast.streams.importers.summary import ImportSummary


@pytest.fixture(autouse=True)
def own_state_folder(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def summary():
    return ImportSummary()


@pytest.fixture
def read(summary):
    """Events from paths. `into` keeps those that came before an error."""

    def read(*paths, user="me", into=None, **options):
        events = [] if into is None else into
        for chunk in read_files(paths, user=user, summary=summary, **options):
            events += map(json.loads, chunk.payloads)
        return events

    return read
