import json
import subprocess
import sys
from datetime import UTC, date, datetime
from pathlib import Path

import pytest
import redis

from tiecast import Client
from tiecast.errors import InputError, SettingsError
from tiecast.testing import Replays, Snapshots

EVENTS = Path(__file__).parents[2] / "examples" / "events.jsonl"


def tie(other, time="2026-01-01"):
    return {"type": "tie", "time": time, "user": "ann", "other": other}


def contacts(client):
    return {one.person for one in client.ties("ann")}


def test_twenty_events_give_each_team_and_its_newcomer_their_subject(tiecast_replay):
    client = tiecast_replay(EVENTS)
    gas = {"gas", "pipeline", "valve", "compressor"}
    law = {"contract", "clause", "liability", "counsel"}
    for people, ours, theirs in (("ann bob newcomer", gas, law), ("dee eve gus", law, gas)):
        for name in people.split():
            label = set(client.person(f"{name}@example.org").interests[0].label.split(", "))
            assert (bool(label & ours), label & theirs) == (True, set())


def test_paths_events_and_lists_mix(tiecast_replay, write):
    table = write("ties.csv", "user,other\nann,bob\n")
    client = tiecast_replay(table, tie("cy"), (tie(name) for name in ("dee", "eve")))
    assert contacts(client) == {"bob", "cy", "dee", "eve"}


def test_each_call_has_its_own_store_unless_it_adds_to_one(tiecast_replay):
    first, second = tiecast_replay(tie("bob")), tiecast_replay(tie("cy"))
    assert tiecast_replay(tie("dee"), into=first) is first
    assert (contacts(first), contacts(second)) == ({"bob", "dee"}, {"cy"})


@pytest.mark.parametrize(
    "until", ["2026-01-02", 1_767_312_000, date(2026, 1, 2), datetime(2026, 1, 2, tzinfo=UTC)]
)
def test_until_keeps_events_up_to_that_moment_in_any_order(tiecast_replay, until):
    events = [tie("late", "2026-01-02T00:00:01"), tie("bob", "2026-01-02"), tie("cy")]
    assert contacts(tiecast_replay(events, until=until)) == {"bob", "cy"}


@pytest.mark.parametrize("until", [None, "2020-01-01"])
def test_an_invalid_event_fails_the_test_with_its_place(tiecast_replay, until):
    with pytest.raises(InputError, match="inline event:2: `other` is empty"):
        tiecast_replay(tie("bob"), tie(""), until=until)


def test_wrong_arguments_are_named(tiecast_replay):
    with pytest.raises(InputError, match="`until` is not ISO 8601"):
        tiecast_replay(tie("bob"), until="Friday")
    with pytest.raises(SettingsError, match="no setting redis, topic"):
        tiecast_replay(tie("bob"), topic=3, redis="unix:///none")
    with pytest.raises(SettingsError, match="Expected `array`, got `str` - at `excluded`"):
        tiecast_replay(tie("bob"), excluded="bob")
    with pytest.raises(SettingsError, match="earlier call"):
        tiecast_replay(tie("bob"), into=Client("unix:///none"))


def test_the_developers_settings_give_way_to_the_tests(tiecast_replay, monkeypatch, write):
    monkeypatch.chdir(write("tiecast.toml", 'redis = "unix:///none"\nnamespace = "live"').parent)
    monkeypatch.setenv("TIECAST_SECRET", "of the live store")
    monkeypatch.setenv("TIECAST_TOLERANCE", "1")
    tiecast_replay(tie("bob"), method="paper")
    with Client() as client:
        assert (client.store.settings.method, client.store.settings.tolerance) == ("paper", 0.02)
        assert client.store.redis.exists("tiecast:person:bob")


def test_a_pinned_model_keeps_the_labels_as_events_are_added(tiecast_replay, cli, tmp_path):
    cli("train", EVENTS, "--out", tmp_path / "model")
    early = tiecast_replay(EVENTS, until="2026-01-04", model=tmp_path / "model")
    assert early.topics() == tiecast_replay(EVENTS, model=tmp_path / "model").topics() != []


def test_the_servers_end_with_the_block():
    with Replays() as replays:
        url = replays(tie("bob")).url
    with pytest.raises(redis.ConnectionError):
        redis.Redis.from_url(url, retry=None).ping()


def test_a_snapshot_is_written_only_on_request_and_names_what_changed(tiecast_replay, tmp_path):
    profile = {"type": "profile", "time": 0, "user": "ann", "interests": ["gas"]}
    client = tiecast_replay(profile)
    with pytest.raises(AssertionError, match=r"no snapshot.*--tiecast-update"):
        Snapshots(tmp_path, "test")(client)
    assert not list(tmp_path.iterdir())
    Snapshots(tmp_path, "test", update=True)(client)
    Snapshots(tmp_path, "test")(tiecast_replay(profile))
    with pytest.raises(AssertionError, match=r"ann > terms > gas: 1.0 -> 0.5\n.*law: nothing"):
        Snapshots(tmp_path, "test")(tiecast_replay(profile | {"interests": ["gas", "law"]}))


def test_rounding_noise_neither_fails_nor_rewrites_a_snapshot(tmp_path):
    Snapshots(tmp_path, "test", update=True)([0.12344, 7])
    Snapshots(tmp_path, "test", update=True)([0.12346, 7])
    assert json.loads((tmp_path / "test.json").read_text()) == [0.1234, 7]
    with pytest.raises(AssertionError, match=r"\):\n  1: 7 -> 8$"):
        Snapshots(tmp_path, "test")([0.5, 8], tolerance=1)


def test_a_suite_that_replays_nothing_loads_nothing_and_the_flag_updates(write, tmp_path):
    write(
        "test_app.py",
        """
import sys, pytest

def test_unrelated():
    loaded = {name for name in sys.modules if name.startswith(("tiecast.", "redis", "msgspec"))}
    assert loaded == {"tiecast.pytest_plugin"}

@pytest.mark.parametrize("name", ["a/b"])
def test_two(tiecast_snapshot, name):
    tiecast_snapshot(1)
    tiecast_snapshot(2)
""",
    )
    command = [sys.executable, "-m", "pytest", "--tiecast-update"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
    written = (tmp_path / "tiecast_snapshots" / "test_app").iterdir()
    assert sorted(path.read_text() for path in written) == ["1\n", "2\n"]
