"""Fixtures for testing an app by replay.

pytest loads this in every suite where tiecast is installed, so the fixtures do the importing.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from tiecast.settings import Settings
    from tiecast.testing import Replays, Snapshots


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("tiecast").addoption(
        "--tiecast-update",
        action="store_true",
        help="write the tiecast snapshots that are missing or differ",
    )


@pytest.fixture
def tiecast_replay(monkeypatch: pytest.MonkeyPatch) -> Iterator["Replays"]:
    """Call it with files or events: it replays them into a new Redis and returns a Client.

    Until the test ends, a Client() without arguments reads the store of the latest call.
    """
    from tiecast.testing import Replays

    def point_clients_at(settings: "Settings") -> None:
        for name in ("redis", "namespace", "secret"):
            if value := getattr(settings, name):
                monkeypatch.setenv(f"TIECAST_{name.upper()}", value)
            else:
                monkeypatch.delenv(f"TIECAST_{name.upper()}", raising=False)

    with Replays(point_clients_at) as replays:
        yield replays


@pytest.fixture
def tiecast_snapshot(request: pytest.FixtureRequest) -> "Snapshots":
    """Call it with a Client or a query's result: it compares that with a stored JSON file."""
    from tiecast.testing import Snapshots

    folder = request.path.parent / "tiecast_snapshots" / request.path.stem
    test = request.node.nodeid.partition("::")[2].replace("::", ".")
    return Snapshots(folder, test, update=request.config.getoption("tiecast_update"))
