"""The commands under "Run the service" in --help."""

import contextlib
import json
import os
import re
import shlex
import signal
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import click
import msgspec

from tiecast.commands.options import with_settings
from tiecast.errors import InputError, SettingsError, StoreBusyError
from tiecast.settings import EMBEDDED_FOLDER, Settings
from tiecast.state.store_settings import CHANGEABLE


@click.command("worker")
@click.option(
    "--stages",
    metavar="NAME,...",
    envvar="TIECAST_STAGES",
    help="Some of ingest, train, tags, keywords, propagate and catalogue.  [default: all]",
)
@click.option("--health-host", default="127.0.0.1", show_default=True, envvar="TIECAST_HEALTH_HOST")
@click.option(
    "--health-port",
    type=click.IntRange(0, 65_535),
    envvar="TIECAST_HEALTH_PORT",
    help="For /health, /ready and /metrics.  [default: 8701, or a free one]",
)
@click.option(
    "--session-timeout",
    type=click.FloatRange(1, 1_800),
    default=10,
    show_default=True,
    metavar="SECONDS",
    envvar="TIECAST_SESSION_TIMEOUT",
    help="How long a silent worker keeps its share.",
)
@click.option(
    "--propagate-owners",
    type=click.IntRange(1, 12),
    default=1,
    metavar="N",
    envvar="TIECAST_PROPAGATE_OWNERS",
    help="Divide propagate among at least so many workers.",
)
@click.option("--accept-gaps", is_flag=True, help="Go on where Kafka has lost unread events.")
@click.option("--verbose", is_flag=True, help="Also log what Faust and Kafka's client say.")
@with_settings
def worker_command(
    stages: str | None,
    health_host: str,
    health_port: int | None,
    session_timeout: float,
    propagate_owners: int,
    accept_gaps: bool,
    verbose: bool,
    settings: Settings,
) -> None:
    """Consume Kafka and keep the profiles up to date.

    Workers share the partitions and the stages. SIGTERM or Ctrl-C drains one and ends it.
    """
    from tiecast.streams.kafka.worker.worker import Worker
    from tiecast.streams.process import log_to_stderr

    log_to_stderr(libraries=verbose)
    worker = Worker(
        settings,
        _chosen(stages),
        session_timeout=session_timeout,
        accept_gaps=accept_gaps,
        propagate_owners=propagate_owners,
    )

    # The worker's children import their libraries meanwhile.
    from tiecast.streams.kafka.worker.app import run
    from tiecast.streams.kafka.worker.health import reporting_health

    def drain(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C does not wait
        worker.stop()

    with contextlib.closing(worker.ingest):
        worker.open()
        for ending in signal.SIGTERM, signal.SIGINT:
            signal.signal(ending, drain)
        with reporting_health(worker, health_host, health_port):
            run(worker)


def _chosen(stages: str | None) -> list[str]:
    from tiecast.state.progress import STAGES

    known = ["ingest", *STAGES]
    names = known if stages is None else stages.replace(",", " ").split()
    if not names or set(names) - set(known):
        raise SettingsError(f"--stages takes some of {', '.join(known)}")
    return names


@click.command("status")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@with_settings
def status_command(as_json: bool, settings: Settings) -> None:
    """Show what the store holds, and whether it has settled."""
    from tiecast.state.status import read_status

    store = settings.open_store()
    without_credentials = re.sub(r"(?<=//).*@|\?.*", "", store.url) if settings.redis else store.url
    status = {"redis": without_credentials} | read_status(store, overlap=True)
    if as_json:
        click.echo(json.dumps(status))
        return
    for name, text in _rows(status):
        click.echo(f"{name:<11}{text}")


def _rows(status: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    url, model = status["redis"], status["model"]
    yield "redis", url
    if url.startswith("unix://"):
        yield "", f"redis-cli -s {shlex.quote(unquote(url.removeprefix('unix://')))}"
    yield "store", f"namespace {status['namespace']}, format {status['format']}"
    yield "settled", "yes" if status["settled"] else "no"
    yield "events", _listed(status["events"])
    if status["lag"] is not None:
        yield "lag", f"{status['lag']:,} events in Kafka"
    for gap in status["gaps"]:
        yield "gap", gap
    yield "people", _listed(status["people"])
    if status["overlap"]:
        yield "overlap", _listed(status["overlap"])
    yield "model", _listed(model) if model["version"] else "none yet"
    for name, stage in status["stages"].items():
        yield name, _listed(stage | {"pending_since": None})
    yield "settings", _listed(status["settings"])
    for rejection in status["last_rejections"]:
        yield "rejected", rejection


def _listed(facts: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{name.replace('_', ' ')} {_shown(value)}"
        for name, value in facts.items()
        if value not in (None, [], ())
    )


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return " ".join(map(str, value))
    return f"{value:,}" if isinstance(value, int) else str(value)


_OPTIONS = sorted(name.replace("_", "-") for name in CHANGEABLE)


@click.command("configure")
@click.option("--reset", multiple=True, type=click.Choice(_OPTIONS), help="Back to its default.")
@with_settings
def configure_command(reset: tuple[str, ...], settings: Settings) -> None:
    """Change settings of an existing store.

    Running workers follow. --topics and --min-writers apply from the next `tiecast retrain`.
    """
    from tiecast.commands.progress import stage_progress
    from tiecast.state.changelog import Changes
    from tiecast.state.identities import note_new_rules
    from tiecast.state.redis.store import as_store_settings, write_store_settings
    from tiecast.state.redis.transaction import Transaction
    from tiecast.streams.ingest.identity_rules import add_rules
    from tiecast.streams.replay import settle

    store = settings.open_store()
    wanted = settings.shaping()
    store.require_settings({name: wanted[name] for name in wanted.keys() - CHANGEABLE})
    if not reset and not wanted.keys() & CHANGEABLE and settings.sensitive is None:
        raise SettingsError(f"name what to change: --{', --'.join(_OPTIONS)}, --sensitive")
    if settings.sensitive is not None:
        identities = settings.identities(store)
        store.atomically(lambda one: add_rules(one, identities, {}, [], [], settings.sensitive))

    def change(transaction: Transaction) -> None:
        note_new_rules(transaction)
        transaction.announce(Changes(settings=True))
        store.refresh()
        fields = msgspec.structs.asdict(store.settings) | wanted
        kept = {name: one for name, one in fields.items() if name.replace("_", "-") not in reset}
        write_store_settings(transaction, as_store_settings(kept))

    store.atomically(change)
    store.refresh()
    with stage_progress() as on_progress:
        settle(store, on_progress=on_progress)
    click.echo("The store has settled under its new settings.", err=True)


@click.command("export")
@click.argument("what", type=click.Choice(["people", "ties", "topics", "tag-topics"]))
@with_settings
def export_command(what: str, settings: Settings) -> None:
    """Print people, ties, topics or tag topics as sorted JSON Lines."""
    from tiecast.commands.progress import progress_bar
    from tiecast.streams.export import export

    output = click.get_binary_stream("stdout")
    encode = msgspec.json.Encoder().encode
    with progress_bar(what, unit=" lines") as bar:
        for line in export(settings.open_store(), what):
            output.write(encode(line) + b"\n")
            if not output.isatty():
                bar.update()


@click.command("backup")
@click.argument("path", metavar="FILE", type=click.Path(dir_okay=False, path_type=Path))
@with_settings
def backup_command(path: Path, settings: Settings) -> None:
    """Write the store, as it is at one moment, to a file.

    Workers and lookups go on meanwhile. Only you can read the file.
    """
    from tiecast.commands.progress import progress_bar
    from tiecast.state.backup import write_backup

    store = settings.open_store()
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        raise InputError(f"cannot write {path}: name an ordinary file in a folder that exists")
    # An earlier backup of that name is replaced only by a whole one.
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".tiecast-") as folder:
        partial = Path(folder, "backup")
        partial.touch(0o600)
        with partial.open("wb") as file, progress_bar("backup", unit=" keys") as bar:
            for keys in write_backup(store, file):
                bar.update(keys)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    click.echo(f"Wrote {path}: {path.stat().st_size:,} bytes.", err=True)


@click.command("restore")
@click.argument(
    "path", metavar="FILE", type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.option("--replace", is_flag=True, help="Delete the store that is there now.")
@with_settings
def restore_command(path: Path, replace: bool, settings: Settings) -> None:
    """Bring a store back from a backup.

    Workers wait, and then read Kafka again from the backup's offsets. Whoever has been forgotten
    since stays forgotten, and what people have chosen since still holds.
    """
    from tiecast.commands.progress import stage_progress
    from tiecast.state.backup import check_backup, restore_backup
    from tiecast.state.preferences import scan_choices
    from tiecast.state.progress import STAGES, is_running
    from tiecast.state.redis.fitness import refuse_unfit_server
    from tiecast.state.redis.store import Store
    from tiecast.streams.identity import secret_check
    from tiecast.streams.ingest.erase import adopt_blocks
    from tiecast.streams.ingest.preferences import adopt_choices
    from tiecast.streams.kafka.blocks import fetch_blocks
    from tiecast.streams.kafka.broker import Broker
    from tiecast.streams.replay import settle
    from tiecast.streams.upgrade import convert_blocks, upgrade

    # All that can be wrong shows before anything is deleted.
    if check_backup(path).get("secret_check") != secret_check(settings.secret):
        raise SettingsError("TIECAST_SECRET must be as it was when the backup's store was made")
    store = Store(settings.redis_url(write=True), settings.namespace)
    refuse_unfit_server(store.redis, store.keys)
    with contextlib.suppress(StoreBusyError):
        if store.exists() and not replace:
            raise InputError(
                f"the namespace `{settings.namespace}` has a store; "
                "give --replace, or another --namespace"
            )
        if store.exists():
            store.refresh()
    kept_in_kafka = fetch_blocks(Broker.from_settings(settings)) if settings.kafka else {}

    without_worker = [stage for stage in STAGES if not is_running(store, stage)]
    is_alike = store.settings.secret_check in (None, secret_check(settings.secret))
    choices = scan_choices(store) if is_alike else {}
    if store.is_outdated:
        convert_blocks(store)
    kept_in_backup = restore_backup(store, path)
    store.refresh()
    upgrade(store)
    for blocks in kept_in_backup, kept_in_kafka:
        adopt_blocks(store, settings.identities(store), blocks)
    adopt_choices(store, settings.identities(store), choices)
    with stage_progress() as on_progress:
        settle(store, without_worker, on_progress)
    click.echo(f"Restored {path}.", err=True)


@click.command("stop")
def stop_command() -> None:
    """Stop this folder's embedded Redis. Its data stays."""
    from tiecast.state.redis.embedded import stop_embedded_redis

    stopped = stop_embedded_redis(EMBEDDED_FOLDER)
    click.echo("Stopped." if stopped else "No embedded Redis is running for this folder.", err=True)


COMMANDS = [
    worker_command,
    status_command,
    configure_command,
    export_command,
    backup_command,
    restore_command,
    stop_command,
]
