"""Each target takes any bytes, and may refuse them only with a tiecast error."""

import io
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tiecast.errors import InputError, InvalidEventError
from tiecast.models.text.lexicon import Document, Lexicon
from tiecast.streams.events import decode, encode
from tiecast.streams.importers.event_files import read_files
from tiecast.streams.importers.summary import ImportSummary

CASES = Path(__file__).parents[1] / "tests" / "files" / "cases"

_REPEATED_LENGTH = 100_000
_lexicon = cache(Lexicon)
_scratch = cache(tempfile.TemporaryDirectory)


class Target(NamedTuple):
    run: Callable[[bytes], None]
    seed_patterns: str

    def seeds(self) -> list[bytes]:
        paths = (path for pattern in self.seed_patterns.split() for path in CASES.glob(pattern))
        return [path.read_bytes() for path in sorted(paths)]


def _event(data: bytes) -> None:
    """What the decoder accepts, it accepts again unchanged."""
    try:
        event = decode(data.partition(b"\n")[0])
    except InvalidEventError:
        return
    assert decode(encode(event)) == event


def _text(data: bytes) -> None:
    """Some short inputs are also repeated, so that quadratic cost runs into the limit on time."""
    text = data.decode(errors="ignore")
    repeat = 0 < len(text) < 40 and sum(data) % 50 == 0
    bodies = [text, text * (_REPEATED_LENGTH // len(text))] if repeat else [text]
    documents = [
        Document(body[:200], body, message=one) for body in bodies for one in (True, False)
    ]
    assert len(_lexicon().read(documents)) == len(documents)


def _importer(*names: str, beside: str = "") -> Callable[[bytes], None]:
    """Import the bytes under one of the names, with the files of the case `beside` around them."""

    def run(data: bytes) -> None:
        folder = Path(_scratch().name) / (beside or "alone")
        path = folder / names[len(data) % len(names)]
        path.parent.mkdir(parents=True, exist_ok=True)
        for other in (CASES / beside).glob("*.json") if beside else ():
            (folder / other.name).write_bytes(other.read_bytes())
        path.write_bytes(_as_word_file(data) if path.suffix == ".docx" else data)
        with suppress(InputError):
            for chunk in read_files([path], user="ann", summary=ImportSummary()):
                assert all(map(decode, chunk.payloads))

    return run


def _as_word_file(data: bytes) -> bytes:
    """Changes to a zip file would seldom get past its checksums."""
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", data)
    return content.getvalue()


TARGETS = {
    "events": Target(_event, "*.jsonl"),
    "text": Target(_text, "*.eml words-* *.md"),
    "mail": Target(_importer("a.mbox", "a.eml", "a.emlx"), "*.eml *.emlx *.mbox"),
    "bookmarks": Target(_importer("a.html", "a.json"), "bookmarks-*.html pocket-* *.json"),
    "tables": Target(_importer("a.csv"), "*.csv *.tsv"),
    "workbooks": Target(_importer("a.xlsx"), "*.xlsx"),
    "documents": Target(
        _importer("a.txt", "a.md", "a.html", "a.pdf", "a.docx"), "*.txt *.md page-* *.pdf *.xml"
    ),
    "slack": Target(
        _importer("gas/2026-01-05.json", "users.json", beside="slack-export"), "slack-*/**/*.json"
    ),
    "calendars": Target(_importer("a.ics"), "*.ics"),
}
