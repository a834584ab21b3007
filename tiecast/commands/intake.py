"""The commands under "Bring events in" in --help."""

import contextlib
import itertools
import json
import math
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click
import msgspec

from tiecast.commands.options import with_settings
from tiecast.errors import InputError, InvalidEventError, SettingsError
from tiecast.settings import Settings

if TYPE_CHECKING:
    from tiecast.streams.importers.follow import Inbox
    from tiecast.streams.kafka.broker import Broker

_IMAP = ("imap://", "imaps://")


def with_import_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add `user`, `public` and `date_order`, which `read_files` takes."""
    for option in (
        click.option(
            "--dates",
            "date_order",
            type=click.Choice(["day-first", "month-first"]),
            help="How to read a date such as 01/02/2026.",
        ),
        click.option(
            "--public",
            is_flag=True,
            help="Anyone may see these bookmarks, documents, list posts and open channels.",
        ),
        click.option("--user", help="Who owns the bookmarks or documents among the files."),
    ):
        command = option(command)
    return command


@click.command("replay")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--fresh", is_flag=True, help="Empty the store first.")
@with_import_options
@with_settings
def replay_command(files: tuple[str, ...], fresh: bool, settings: Settings, **options: Any) -> None:
    """Run files through the stages, without Kafka.

    Adds to the store and returns when it has settled. A FILE holds events, or is anything that
    `tiecast import` reads. If events are rejected, the rest are applied and the exit status is 1.
    """
    from tiecast.commands.progress import mover, progress_bar, stage_progress
    from tiecast.state.people import count_people
    from tiecast.streams.importers.event_files import read_files
    from tiecast.streams.ingest.omissions import describe
    from tiecast.streams.replay import replay

    started = time.monotonic()
    with progress_bar("ingest", unit="B") as bar:
        chunks = iter(read_files(files, remember=True, on_progress=mover(bar), **options))
        # An input that cannot be read must show before --fresh deletes anything.
        first = list(itertools.islice(chunks, 1))
        store = settings.open_store(write=True, fresh=fresh)
        identities = settings.identities(store)
        with stage_progress(after=bar) as on_progress:
            counts, rejections = replay(
                store, identities, itertools.chain(first, chunks), on_progress, fork=True
            )
    for rejection in rejections:
        click.echo(rejection, err=True)
    if counts["rejected"] > len(rejections):
        click.echo("`tiecast rejected` lists the others.", err=True)
    people = count_people(store)
    click.echo(
        f"{counts['applied']:,} events applied, "
        f"{counts['repeated']:,} repeated, {counts['rejected']:,} rejected; "
        f"{people:,} people; {time.monotonic() - started:.1f} s",
        err=True,
    )
    for line in describe(counts, store.settings):
        click.echo(f"  {line}", err=True)
    if counts["rejected"]:
        raise SystemExit(1)


@click.command("import")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@with_import_options
@click.option("--out", type=click.File("wb"), default="-", help="In place of standard output.")
@click.option("--terms", is_flag=True, help="Give the words that are kept in place of the text.")
def import_command(paths: Sequence[str], out: IO[bytes], terms: bool, **options: Any) -> None:
    """Turn mail, chat, calendars, bookmarks, documents or tables into events.

    \b
    Mail       mbox, Maildir, .eml, .emlx
    Chat       an unpacked Slack export
    Meetings   .ics
    Bookmarks  a browser's or service's HTML export, Pinboard's JSON
    Documents  .txt, .md, .html, .pdf, .docx
    Tables     CSV or Excel: ties (user, other), mail (from, to, subject),
               bookmarks (url), profiles (user, name, role, interests, manager)

    A PATH may be a folder, a .gz or .xz file, or - for standard input.
    """
    batches = valid_payloads(
        paths, summary_on_stderr=True, remember=True, output=_identity(out), **options
    )
    for payloads in _as_terms(batches) if terms else batches:
        out.write(b"\n".join(payloads) + b"\n")
        out.flush()


def _as_terms(batches: Iterator[list[bytes]]) -> Iterator[list[bytes]]:
    from tiecast.streams.events import decode, encode
    from tiecast.streams.redaction import TextReducer

    reduce_text = TextReducer()
    for payloads in batches:
        events = list(map(decode, payloads))
        for event in events:
            reduce_text(event)
        yield list(map(encode, events))


def valid_payloads(
    paths: Sequence[str], *, summary_on_stderr: bool, **options: Any
) -> Iterator[list[bytes]]:
    """Yield the valid events, then print what was read. Finding none is an error."""
    from tiecast.commands.progress import mover, progress_bar
    from tiecast.streams.importers.event_files import read_files
    from tiecast.streams.importers.summary import ImportSummary

    summary = ImportSummary()
    try:
        with progress_bar("Reading", unit="B") as bar:
            for chunk in read_files(paths, on_progress=mover(bar), summary=summary, **options):
                yield chunk.payloads
    finally:
        if summary.events:
            click.echo(summary.report(), err=summary_on_stderr)
    if not summary.events:
        raise InputError(f"found no events in {', '.join(paths)}")


def _identity(out: IO[bytes]) -> os.stat_result | None:
    """Found without opening `out`, which would empty it."""
    try:
        return os.fstat(out.fileno()) if out is sys.stdout.buffer else Path(out.name).stat()
    except OSError:
        return None


@click.command("publish")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@with_import_options
@click.option("--terms", is_flag=True, help="Send word counts in place of text.")
@click.option("--hash-names", is_flag=True, help="Send people as hashes keyed by TIECAST_SECRET.")
@click.option(
    "--follow", is_flag=True, help="Keep sending the new mail of IMAP folders or Maildirs."
)
@click.option("--from-start", is_flag=True, help="With --follow: send the old mail again too.")
@with_settings
def publish_command(
    files: tuple[str, ...],
    terms: bool,
    hash_names: bool,
    follow: bool,
    from_start: bool,
    settings: Settings,
    **options: Any,
) -> None:
    """Send files of events, or mail as it arrives, to Kafka.

    A FILE holds events, or is anything that `tiecast import` reads. If events are invalid, the
    rest are sent and the exit status is 1. Sending a file twice changes nothing.

    With --follow, a FILE is a Maildir or imaps://USER@HOST/FOLDER. The password is asked for, or
    taken from TIECAST_IMAP_PASSWORD.
    """
    from tiecast.streams.kafka.broker import Broker
    from tiecast.streams.kafka.producer import Producer

    if not follow and (from_start or any(file.startswith(_IMAP) for file in files)):
        raise InputError("to read a live mailbox, add --follow")
    broker, sent = Broker.from_settings(settings), 0
    destination = f"{broker.address} {broker.topic('email')}"
    inboxes = _inboxes(files, destination, from_start) if follow else []
    with Producer(broker, terms=terms, **(_hashing(settings) if hash_names else {})) as producer:
        if follow:
            return _follow(inboxes, producer.deliver, options)
        for payloads in valid_payloads(files, summary_on_stderr=True, remember=True, **options):
            producer.deliver(payloads)
            sent += len(payloads)
    return click.echo(f"Kafka has acknowledged {sent:,} events.", err=True)


def _inboxes(names: Sequence[str], destination: str, from_start: bool) -> list["Inbox"]:
    from tiecast.streams.importers.follow import ImapInbox, MaildirInbox

    password = os.environ.get("TIECAST_IMAP_PASSWORD", "")
    if not password and any(name.startswith(_IMAP) for name in names):
        if not sys.stdin.isatty():
            raise InputError("the mailbox needs a password; set TIECAST_IMAP_PASSWORD")
        password = click.prompt("IMAP password", hide_input=True, err=True)
    return [
        ImapInbox(name, password, destination, from_start=from_start)
        if name.startswith(_IMAP)
        else MaildirInbox(Path(name), destination, from_start=from_start)
        for name in names
    ]


def _follow(
    inboxes: list["Inbox"], deliver: Callable[[list[bytes]], None], options: dict[str, Any]
) -> None:
    from tiecast.streams.importers.follow import follow
    from tiecast.streams.importers.source import ImportOptions
    from tiecast.streams.importers.summary import ImportSummary

    summary, stop = ImportSummary(), threading.Event()

    def finish(number: int, _: object) -> None:
        stop.set()
        signal.signal(number, signal.SIG_DFL)  # a second signal does not wait for a slow server

    signal.signal(signal.SIGINT, finish)
    signal.signal(signal.SIGTERM, finish)
    click.echo(f"Following {', '.join(one.name for one in inboxes)}; Ctrl-C stops.", err=True)
    follow(inboxes, deliver, ImportOptions(**options), summary, stop)
    click.echo(summary.report(), err=True)


def _hashing(settings: Settings) -> dict[str, Any]:
    from tiecast.commands.options import identity_rules

    if not settings.secret:
        raise SettingsError("--hash-names needs the store's secret; set TIECAST_SECRET")
    identities = identity_rules(settings)
    return {
        "secret": settings.secret,
        "left_out": lambda name: identities[name] is None,
        "ties_only": identities.matches_ties_only,
    }


@click.command("validate")
@click.argument("paths", metavar="FILE...", nargs=-1, required=True)
@with_import_options
def validate_command(paths: Sequence[str], **options: Any) -> None:
    """Check events as a worker would, and store nothing.

    Names the line and the cause of each invalid event (the first 20), and any field that would be
    ignored. Exits with 1 if an event is invalid.
    """
    for _ in valid_payloads(paths, summary_on_stderr=False, **options):
        pass


@click.command("schema")
def schema_command() -> None:
    """Print the JSON Schema of the events."""
    from tiecast.streams.events import json_schema

    click.echo(json.dumps(json_schema(), indent=2))


def _seconds(_: click.Context, option: click.Parameter, text: str | None) -> float | None:
    from tiecast.streams.events import epoch_seconds

    time: float | str | None = text
    with contextlib.suppress(ValueError):
        time = float(text or "")
    try:
        return None if time is None else epoch_seconds(time)
    except InvalidEventError:
        raise click.BadParameter("give ISO 8601, such as 2026-03-01, or epoch seconds") from None


@click.command("record")
@click.option("--since", metavar="TIME", callback=_seconds, help="The first `time` to take.")
@click.option("--until", metavar="TIME", callback=_seconds, help="The first `time` to leave.")
@click.option("--out", type=click.File("wb"), default="-", help="In place of standard output.")
@click.option("--rejected", is_flag=True, help="Fetch the rejected events as they are, to mend.")
@with_settings
def record_command(
    since: float | None, until: float | None, out: IO[bytes], rejected: bool, settings: Settings
) -> None:
    """Cut a test fixture from Kafka, with identities replaced.

    People, pages and files are numbered, and text becomes word counts without people's names.
    Workers are not disturbed.
    """
    from tiecast.streams.kafka.broker import Broker

    broker = Broker.from_settings(settings)
    if rejected and (since, until) != (None, None):
        raise InputError("a rejected event may have no valid time; leave --since and --until out")
    lines = _rejected(broker, settings) if rejected else _fixture(broker, settings, since, until)
    out.writelines(line + b"\n" for line in lines)
    click.echo(f"{len(lines):,} events recorded", err=True)


def _fixture(
    broker: "Broker", settings: Settings, since: float | None, until: float | None
) -> list[bytes]:
    from tiecast.commands.options import identity_rules
    from tiecast.streams.events import encode
    from tiecast.streams.kafka.reader import read_everything
    from tiecast.streams.recording import Anonymiser, cut

    payloads = read_everything(broker)
    identities = identity_rules(settings)
    events, forgotten = cut(
        payloads, -math.inf if since is None else since, math.inf if until is None else until
    )
    if lines := list(map(encode, Anonymiser(identities, forgotten)(events))):
        return lines
    raise InputError("Kafka has no events in that range of time")


def _rejected(broker: "Broker", settings: Settings) -> list[bytes]:
    from tiecast.state.rejections import read_rejections
    from tiecast.streams.kafka.reader import read_places

    places = [(one.source, one.place) for one in read_rejections(settings.open_store())]
    found = [b" ".join(payload.splitlines()) for payload in read_places(broker, places)]
    if len(found) < len(places):
        click.echo(f"{len(places) - len(found):,} came from files, or have left Kafka", err=True)
    return found


@click.command("rejected")
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
@with_settings
def rejected_command(as_json: bool, settings: Settings) -> None:
    """List the rejected events: where each was, and why."""
    from tiecast.state.rejections import read_rejections

    for rejection in read_rejections(settings.open_store()):
        click.echo(msgspec.json.encode(rejection) if as_json else rejection)


COMMANDS = [
    replay_command,
    import_command,
    publish_command,
    validate_command,
    schema_command,
    record_command,
    rejected_command,
]
