"""The manual's commands and Python, and the programs in examples/."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

from tiecast.cli import main
from tiecast.state.redis.embedded import stop_embedded_redis
from tiecast.streams.kafka.broker import Broker
from tiecast.streams.kafka.embedded import embedded_kafka
from tiecast.streams.kafka.reader import read_everything

ROOT = Path(__file__).parents[2]
README = ROOT / "README.md"
PAGES = sorted(ROOT.glob("docs/*.md"))
EXAMPLES = ROOT / "examples"

MAILBOX = """From - Fri Jan  2 00:00:00 2026
From: Ann <ann@example.org>
To: you@example.org
Subject: Valves

The gas pipeline needs a new valve.
"""
BOOKMARKS = """<!DOCTYPE NETSCAPE-Bookmark-file-1>
<DL><DT><A HREF="https://example.com/law" TAGS="contract,law">Contract law</A></DL>
"""


def blocks(page, language):
    pattern = rf"(?<!<!-- not run -->\n)^```{language}\n(.*?)^```$"
    return re.findall(pattern, page.read_text(), re.MULTILINE | re.DOTALL)


def shell_lines(page):
    """What a reader types, in the blocks that need nothing from outside."""
    lines = []
    for block in blocks(page, "(?:console|sh)"):
        typed = re.findall(r"^\$ (.*)", block.replace("\\\n", ""), re.MULTILINE)
        lines += typed or block.splitlines()
    return lines


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
    return result.stdout


def run_python(page, servers):
    names, tests = {"__name__": "__main__"}, []
    for code in blocks(page, "python"):
        for written, own in servers.items():
            code = code.replace(written, own)
        assert not re.search(r"redis://|localhost|:9092", code), "a server that is not the test's"
        if re.search(r"^def test_", code, re.MULTILINE):
            tests.append(code)
        else:
            exec(compile(code, str(page), "exec"), names)
    if tests:
        Path("test_page.py").write_text("\n".join(tests))
        run("pytest", "--tiecast-update")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder, in a shell where tiecast is installed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    yield tmp_path
    stop_embedded_redis(tmp_path / ".tiecast")


def test_the_readme_runs_from_top_to_bottom(folder, write):
    write("mail.mbox", MAILBOX)
    write("bookmarks.html", BOOKMARKS)
    commands = re.findall(r"^\$ (.*)", "".join(blocks(README, "console")), re.MULTILINE)
    answers = {command: run("bash", "-o", "pipefail", "-c", command) for command in commands}
    queries = [command for command in commands if command.split()[1] in ("lookup", "why", "who")]
    assert queries
    assert all(json.loads(answers[query]) for query in queries)
    run_python(README, {})


@pytest.mark.skipif(not os.environ.get("TEST_MANUAL"), reason="slow; set TEST_MANUAL=1")
@pytest.mark.parametrize("page", [*filter(shell_lines, PAGES)], ids=lambda page: page.name)
def test_the_commands_in_a_page_run(page, folder, write):
    write("mail.mbox", MAILBOX)
    write("bookmarks.html", BOOKMARKS)
    run("tiecast", "generate", "--out", "events.jsonl")
    with embedded_kafka() as kafka:
        script = "\n".join(["trap 'kill $(jobs -p) || true' EXIT", *shell_lines(page)])
        run("bash", "-exo", "pipefail", "-c", script.replace("localhost:9092", kafka))


@pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: page.name)
def test_every_command_and_option_that_a_page_shows_exists(page):
    shown = re.findall(r"(?:^|\$ |`)tiecast ([a-z][a-z-]+)\b([^`|;&#\n]*)", code_in(page), re.M)
    for name, rest in shown:
        command = main.get_command(click.Context(main), name)
        assert command, name
        known = {option for one in command.params for option in (*one.opts, *one.secondary_opts)}
        assert set(re.findall(r"(?<=\s)--[a-z-]+", rest)) <= known | {"--help"}, (name, rest)


def code_in(page):
    return "\n".join(re.findall(r"```.*?```|`[^`]+`", page.read_text(), re.DOTALL))


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "python")],
    ids=lambda page: page.name,
)
def test_the_python_in_a_page_runs(page, folder, cli, tiecast_replay):
    cli("generate", "--out", "events.jsonl")
    url = tiecast_replay("events.jsonl").url
    with embedded_kafka() as kafka:
        run_python(page, {"redis://localhost:6379": url, "localhost:9092": kafka})


def test_the_example_app_prints_titles(tiecast_replay):
    tiecast_replay(EXAMPLES / "events.jsonl")
    titles = run(sys.executable, EXAMPLES / "recommend.py", "gus@example.org").splitlines()
    assert set(titles[:2]) == {"Drafting an arbitration clause", "Limiting liability in a contract"}


def test_the_example_producer_publishes_a_tie_for_each_pair():
    with embedded_kafka() as kafka:
        run(sys.executable, EXAMPLES / "producer.py", kafka, "cy", "ann", "bob")
        ties = [json.loads(payload) for payload in read_everything(Broker(kafka))]
    pairs = sorted((tie["user"], tie["other"]) for tie in ties)
    assert pairs == [("ann", "bob"), ("ann", "cy"), ("bob", "cy")]
