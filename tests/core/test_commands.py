import json
import pkgutil
import re
import signal
import socket
import subprocess
import sys
from importlib import import_module

import click
import psutil
import pytest

import tiecast.commands
from tests.core.history import mail, random_events
from tests.live.processes import wait_until
from tiecast.errors import SettingsError
from tiecast.settings import Settings
from tiecast.streams.ingest.stage import Ingest

EXPORTS = "people", "ties", "topics", "tag-topics"


def lines(events):
    return "".join(json.dumps(event) + "\n" for event in events)


def exports(cli):
    return [cli("export", what).stdout for what in EXPORTS]


def status(cli):
    return json.loads(cli("status", "--json").stdout)


def test_a_replay_repeats_byte_for_byte_in_another_process(cli, tmp_path):
    cli("generate", "--people", 60, "--out", "events.jsonl")
    options = "replay", "events.jsonl", "--fresh", "--min-support", "3"
    cli(*options)
    first = exports(cli)
    subprocess.run([sys.executable, "-m", "tiecast", *options], check=True)
    assert all(first)
    assert exports(cli) == first


def test_an_interrupted_replay_can_be_run_again(cli, tmp_path, monkeypatch):
    events = random_events(1)
    (tmp_path / "a.jsonl").write_text(lines(events[:60]))
    (tmp_path / "b.jsonl").write_text(lines(events[60:]))
    cli("replay", "a.jsonl", "b.jsonl")
    whole, apply = exports(cli), Ingest.apply

    def apply_and_stop(*arguments):
        apply(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Ingest, "apply", apply_and_stop)
        assert cli("replay", "--fresh", "a.jsonl", "b.jsonl").exit_code == 1
    assert not status(cli)["settled"]
    assert cli("replay", "a.jsonl", "b.jsonl").exit_code == 0
    assert exports(cli) == whole


def test_replay_applies_the_rest_then_fails_and_the_mended_event_counts(cli, tmp_path):
    good, late = mail("ann", ["bob"]), mail("cyd", ["bob"])
    (tmp_path / "e.jsonl").write_text(lines([good, late | {"time": "Monday"}]))
    result = cli("replay", "e.jsonl")
    assert result.exit_code == 1
    assert "e.jsonl:2: `time` is not ISO 8601" in result.stderr
    assert cli("rejected").stdout.startswith("e.jsonl:2: ")
    (tmp_path / "e.jsonl").write_text(lines([good, late]))
    assert cli("replay", "e.jsonl").exit_code == 0
    counts = status(cli)["events"]
    assert [counts[name] for name in ("applied", "repeated", "rejected")] == [2, 1, 1]


@pytest.mark.parametrize("mistake", [["missing.jsonl"], ["-", "--tolerance", "9"]])
def test_fresh_deletes_nothing_when_the_command_is_wrong(cli, mistake):
    cli("replay", "-", input=lines([mail("ann", ["bob"])]))
    assert cli("replay", "--fresh", *mistake, input=lines([mail("a", ["b"])])).exit_code == 1
    assert '"person":"ann"' in cli("export", "ties").stdout


def test_configure_gives_what_a_new_store_would(cli):
    events, wanted = lines(random_events(2)), ("--method", "paper", "--min-support", 2)
    cli("replay", "-", *wanted, input=events)
    expected = exports(cli)
    cli("replay", "-", "--fresh", input=events)
    assert "tiecast configure" in cli("replay", "-", *wanted, input=events).stderr
    assert cli("configure", *wanted).exit_code == 0
    assert exports(cli) == expected


def test_an_unreachable_redis_is_one_line_without_the_password(cli):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = cli("status", "--redis", f"redis://:hunter2@127.0.0.1:{closed.getsockname()[1]}")
    assert result.exit_code == 1
    [line] = result.stderr.splitlines()
    assert "cannot use Redis" in line
    assert "hunter2" not in line


def test_options_win_over_variables_and_those_over_the_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "topics = 1\r\nmin-support = 1\r\ntolerance = 1\r\n"
    (tmp_path / "tiecast.toml").write_text(text, encoding="utf-8-sig")
    monkeypatch.setenv("TIECAST_TOPICS", "2")
    monkeypatch.setenv("TIECAST_MIN_SUPPORT", "2")
    settings = Settings.load({"topics": "3"})
    assert (settings.topics, settings.min_support, settings.tolerance) == (3, 2, 1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"topicks = 5", "unknown field `topicks`"),
        (b"topics = 'many'", "topics"),
        (b"topics 5", "not valid TOML"),
        ("topics = 5".encode("utf-16"), "not UTF-8"),
        (b"secret = ''", "secret is empty"),
    ],
)
def test_a_faulty_settings_file_names_the_cause(tmp_path, monkeypatch, content, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tiecast.toml").write_bytes(content)
    with pytest.raises(SettingsError, match=cause):
        Settings.load()


def test_help_imports_no_numerical_library():
    program = (
        "import sys; from tiecast.cli import main; main(['--help'], standalone_mode=False);"
        "print(sorted({'numpy', 'scipy', 'numba'} & sys.modules.keys()))"
    )
    output = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout
    assert output.endswith("[]\n")


def test_help_does_not_wait_for_redis_to_load():
    command = [sys.executable, "-X", "importtime", "-m", "tiecast", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert {"click", "redis"} & set(imports.split()) == {"click"}


def test_help_lists_every_command(cli):
    defined = {
        value.name
        for one in pkgutil.walk_packages(tiecast.commands.__path__, "tiecast.commands.")
        for value in vars(import_module(one.name)).values()
        if isinstance(value, click.Command)
    }
    assert set(re.findall(r"^  ([a-z][a-z-]+)  ", cli("--help").stdout, re.MULTILINE)) == defined


def test_a_terminated_command_takes_its_scratch_redis_along(tmp_path):
    command = [sys.executable, "-m", "tiecast", "train", "-", "--out", "model"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE) as process:
        [server] = wait_until(psutil.Process(process.pid).children)
        process.stdin.write(b"\n" * 1_000_000)  # returns once the command is reading
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM
    assert not server.is_running()
