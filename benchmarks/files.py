"""Reading, importing, validating and generating, and the pytest fixture: small and large."""

import csv
import email
import gzip
import html
import json
import lzma
import mailbox
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from email.policy import default
from email.utils import formatdate
from itertools import islice
from pathlib import Path

from benchmarks.measure import Figure, Stopwatch, event_file
from tiecast.streams.importers.event_files import read_files
from tiecast.streams.importers.summary import ImportSummary
from tiecast.streams.process import collect_garbage_rarely

_SIZES = (20, 50_000)
_PEER_MESSAGES = 2_000
_EXAMPLE = Path(__file__).parents[1] / "examples" / "events.jsonl"


def run(data: Path) -> Iterator[Figure]:
    collect_garbage_rarely()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for size in _SIZES:
            mails = _events(data, "enron", "email", size)
            bookmarks = _events(data, "delicious", "bookmark", size)
            for kind, path in _write_samples(folder / str(size), mails, bookmarks).items():
                yield from _imported(kind, path)
        yield from _standard_library(folder / str(_SIZES[-1]) / "mail.mbox")
        yield from _event_files(folder, b"\n".join(json.dumps(mail).encode() for mail in mails))
        for people in (300, 50_000):
            out = folder / "generated.jsonl"
            yield from _command(
                f"generate {people:,} people", "generate", f"--people={people}", f"--out={out}"
            )
            yield from _command(f"validate {people:,} people", "validate", str(out))
    yield from _fixture()


def _events(data: Path, name: str, kind: str, count: int) -> list[dict]:
    lines = (line for chunk in read_files([event_file(data, name)]) for line in chunk.payloads)
    return list(islice((e for e in map(json.loads, lines) if e["type"] == kind), count))


def _write_samples(folder: Path, mails: list[dict], bookmarks: list[dict]) -> dict[str, Path]:
    (folder / "Maildir" / "cur").mkdir(parents=True)
    (folder / "notes").mkdir()
    with (folder / "mail.mbox").open("w") as mbox:
        for number, mail in enumerate(mails):
            message = _message(number, mail)
            mbox.write(f"From - Fri Jan  2 00:00:00 2026\n{message}\n")
            if number <= len(mails) // 5 + 20:
                (folder / "Maildir" / "cur" / f"{number:010}.host:2,S").write_text(message)
                (folder / "notes" / f"{number}.md").write_text(f"# Note\n{mail.get('text')}")
    with (folder / "ties.csv").open("w") as table:
        rows = [
            [mail["sender"], other, "2026-01-02"]
            for mail in mails
            for other in mail["recipients"][:2]
        ]
        csv.writer(table).writerows([["user", "other", "time"], *rows])
    links = "".join(
        f'<DT><A HREF="https://example.com/{number}" ADD_DATE="1767312000" '
        f'TAGS="{html.escape(",".join(bookmark["tags"]))}">Page {number}</A>\n'
        for number, bookmark in enumerate(bookmarks)
    )
    (folder / "links.html").write_text(
        f"<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<DL><p>\n{links}</DL>"
    )
    pins = [
        {"href": f"https://example.com/{n}", "time": "2026-01-02", "tags": " ".join(one["tags"])}
        for n, one in enumerate(bookmarks)
    ]
    (folder / "pins.json").write_text(json.dumps(pins))
    return {path.name: path for path in sorted(folder.iterdir())}


def _message(number: int, mail: dict) -> str:
    text = mail.get("text", "").replace("\nFrom ", "\n>From ")
    return (
        f"From: {mail['sender']}\nTo: {', '.join(mail['recipients'])}\n"
        f"Date: {formatdate(1_767_312_000 + number)}\nMessage-ID: <{number}@example.org>\n"
        f"Subject: {' '.join(mail.get('subject', '').split())}\n\n{text}\n"
    )


def _imported(kind: str, path: Path) -> Iterator[Figure]:
    with Stopwatch() as watch:
        count = sum(
            len(chunk.payloads) for chunk in read_files([path], user="me", summary=ImportSummary())
        )
    yield Figure(f"import {kind}, {count:,} events", watch.cpu / count * 1e6, "us CPU an event")


def _standard_library(path: Path) -> Iterator[Figure]:
    """The same fields by Python's own mailbox and email packages."""
    box = mailbox.mbox(path, lambda file: email.message_from_binary_file(file, policy=default))
    keys = box.keys()[:: _SIZES[-1] // _PEER_MESSAGES]
    with Stopwatch() as watch:
        for message in map(box.get, keys):
            fields = [
                str(message[name]) for name in ("from", "to", "date", "message-id", "subject")
            ]
            json.dumps([fields, message.get_body().get_content()])
    yield Figure("the mbox by the standard library", watch.cpu / len(keys) * 1e6, "us CPU an event")


def _event_files(folder: Path, lines: bytes) -> Iterator[Figure]:
    packed = {"": lines, ".gz": gzip.compress(lines, 1), ".xz": lzma.compress(lines, preset=0)}
    for suffix, content in packed.items():
        (path := folder / f"mail.jsonl{suffix}").write_bytes(content)
        with Stopwatch() as watch:
            size = sum(len(line) for chunk in read_files([path]) for line in chunk.payloads)
        yield Figure(f"read .jsonl{suffix}", size / watch.cpu / 1e6, "MB a CPU second")


def _command(name: str, *arguments: str) -> Iterator[Figure]:
    with Stopwatch() as watch:
        subprocess.run(
            [sys.executable, "-m", "tiecast", *arguments], check=True, capture_output=True
        )
    yield from _times(f"{name}, whole command", watch)


def _fixture() -> Iterator[Figure]:
    from tiecast.streams.generate import Organisation
    from tiecast.testing import Replays

    small = list(map(json.loads, _EXAMPLE.read_text().splitlines()))
    large = list(Organisation(1_000).events())
    for name, events in (("first call", small), ("warm", small), ("warm", large)):
        with Stopwatch() as watch, Replays() as replay:
            replay(events)
        yield from _times(f"fixture of {len(events):,} events, {name}", watch)


def _times(name: str, watch: Stopwatch) -> Iterator[Figure]:
    yield Figure(name, watch.wall, "s")
    yield Figure(name, watch.cpu, "s CPU")
