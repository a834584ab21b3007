"""`tiecast import`"""

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

import click

from tiecast.errors import InputError


@click.command("import")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--user", help="Owner of imported bookmarks and documents.")
@click.option("--out", type=click.File("wb"), default="-", help="In place of standard output.")
def command(paths: Sequence[str], user: str | None, out: IO[bytes]) -> None:
    """Turn mail, bookmarks, documents or CSV into events.

    \b
    Mail       mbox, Maildir, .eml
    Bookmarks  a browser's or Delicious's HTML export, Pinboard's JSON
    Documents  .txt, .md, .html, .pdf, .docx; they count as public
    CSV        ties (user, other), bookmarks (url), profiles (user, role, interests, manager)

    A PATH may be a folder, a .gz or .xz file, or - for standard input.
    """
    for payloads in valid_payloads(paths, user, summary_on_stderr=True, output=_identity(out)):
        out.write(b"\n".join(payloads) + b"\n")
        out.flush()


def valid_payloads(
    paths: Sequence[str],
    user: str | None,
    *,
    summary_on_stderr: bool,
    output: os.stat_result | None = None,
) -> Iterator[list[bytes]]:
    """Yield the valid events, then print what was read. Finding none is an error."""
    from tiecast.progress import mover, progress_bar
    from tiecast.streams.files import read_files
    from tiecast.streams.importers.tally import Tally

    tally = Tally()
    try:
        with progress_bar("Reading", unit="B") as bar:
            for chunk in read_files(
                paths, user=user, on_progress=mover(bar), tally=tally, output=output
            ):
                yield chunk.payloads
    finally:
        if tally.events:
            click.echo(tally.summary(), err=summary_on_stderr)
    if not tally.events:
        raise InputError(f"found no events in {', '.join(paths)}")


def _identity(out: IO[bytes]) -> os.stat_result | None:
    """Found without opening `out`, which would empty it."""
    try:
        return os.fstat(out.fileno()) if out is sys.stdout.buffer else Path(out.name).stat()
    except OSError:
        return None
