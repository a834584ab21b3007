import json
import os
import signal
import subprocess
import sys

import httpx
import msgspec
import pytest

from tests.apps.office import GAS, OFFICE, add, bookmark, tie
from tiecast.commands import output


@pytest.fixture
def ask(cli, office):
    return lambda *arguments, **options: cli(*arguments, "--namespace", "office", **options)


@pytest.fixture
def on_a_terminal(monkeypatch):
    monkeypatch.setattr(output, "is_for_people", lambda as_json: not as_json)


def start(client, *arguments):
    variables = {"TIECAST_REDIS": client.url, "TIECAST_NAMESPACE": client.namespace}
    return subprocess.Popen(
        [sys.executable, "-m", "tiecast", *arguments],
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def test_piped_commands_print_the_clients_answers(ask, office):
    expected = {
        "lookup ANN": office.person("ann"),
        "lookup cy --min-quality 1": office.person("cy", min_quality=1),
        "ties ann --offset 1": office.ties("ann", offset=1),
        "why cy": office.why("cy"),
        "why cy --topic 0 --limit 1": office.why("cy", GAS, limit=1),
        "who gas pipeline --near dee": office.who("gas pipeline", near="dee"),
        "who gas --since 2023-01-01 --among bob": office.who("gas", since=1.6e9, among=["bob"]),
        "similar cy --limit 2": office.similar("cy", limit=2),
        "recommend cy": office.recommend("cy"),
        "rank fay gas golf": office.rank("fay", ["gas", "golf"]),
        "names b": ["bob"],
        "topics --limit 2": office.topics(limit=2),
    }
    for line, answer in expected.items():
        assert ask(*line.split()).stdout_bytes == msgspec.json.encode(answer) + b"\n", line
    ranked = json.loads(ask("rank", "fay", input="gas\r\ngolf\n").stdout)
    assert [one["text"] for one in ranked] == ["golf", "gas"]


@pytest.mark.usefixtures("on_a_terminal")
@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("lookup cy", "basis: inferred"),
        ("lookup cy --min-quality 1", "these are the popular interests"),
        ("ties ann", "1.00     600       400  bob"),
        ("why dee law", "bob  (through cy)"),
        ("who golf --near cy", "fay  (distance 5.6, through dee, then eve)"),
        ("who knitting", "Nothing found."),
        ("recommend cy", "Gas prices"),
        ("rank fay golf", "golf"),
        ("topics", "gas, pipeline"),
        ("who pipeline", "pipeline: wrote 1, saved 1, last 2023-11-14"),
        ("why ann pipelines", "pipelines: wrote 1, saved 1"),
    ],
)
def test_a_terminal_gets_words(ask, line, shown):
    assert shown in ask(*line.split()).stdout


@pytest.mark.usefixtures("on_a_terminal")
def test_a_terminal_gets_a_hint_for_the_start_of_a_name(ask):
    assert ask("why", "An").stderr == "Error: not found: An; did you mean ann?\n"
    assert ask("why", "ann", "--topic", 9).stderr == "Error: not found: topic 9\n"


@pytest.mark.usefixtures("on_a_terminal")
def test_users_text_cannot_steer_the_terminal(cli, client_of):
    client = client_of([*OFFICE, bookmark("bob", "https://x.org/1", "gas", title="gas\x1b[2J")])
    assert "gas?[2J" in cli("recommend", "cy", "--namespace", client.namespace).stdout


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["lookup", "nobody"], "not found: nobody"),
        (["who", "gas", "--near", "nobody"], "not found: nobody"),
        (["lookup", "caf\udce9"], "an argument is not valid UTF-8"),
        (["why", "cy", "gas", "--topic", "1"], "give either words or a topic's number"),
    ],
)
def test_a_fault_is_one_line(ask, arguments, error):
    result = ask(*arguments)
    assert (result.exit_code, result.stdout, result.stderr) == (1, "", f"Error: {error}\n")


def test_watch_prints_each_changed_profile(client_of):
    client = client_of(OFFICE)
    with start(client, "watch", "gus", "--count", "1") as watching:
        assert "Watching" in watching.stderr.readline()
        add(client.store, [tie("gus", "ann")])
        line = json.loads(watching.stdout.read())
    assert (line["person"], line["profile"]["basis"], watching.returncode) == ("gus", "inferred", 0)


def test_serve_ends_cleanly_with_a_stream_open(office, monkeypatch):
    token = "0123456789abcdef" * 2
    monkeypatch.setenv("TIECAST_TOKEN", token)
    with start(office, "serve", "--port", "0") as server:
        address = server.stdout.readline().split()[-1]
        options = {"headers": {"Authorization": f"Bearer {token}"}, "trust_env": False}
        with httpx.stream("GET", f"{address}/v1/changes", timeout=60, **options) as stream:
            server.send_signal(signal.SIGTERM)
            assert stream.read().startswith(b": subscribed")
        assert (server.stderr.read(), server.wait()) == ("", 0)
