"""`tiecast worker`."""

import signal
from typing import TYPE_CHECKING

import click

from tiecast.errors import SettingsError
from tiecast.options import with_settings
from tiecast.settings import Settings

if TYPE_CHECKING:
    from tiecast.state.store import Store
    from tiecast.streams.identity import Identities


@click.command()
@click.option(
    "--stages",
    metavar="NAME,...",
    envvar="TIECAST_STAGES",
    help="Some of ingest, train, tags, propagate and catalogue.  [default: all]",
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
@click.option("--accept-gaps", is_flag=True, help="Go on where Kafka has lost unread events.")
@click.option("--verbose", is_flag=True, help="Also log what Faust and Kafka's client say.")
@with_settings
def command(
    stages: str | None,
    health_host: str,
    health_port: int | None,
    session_timeout: float,
    accept_gaps: bool,
    verbose: bool,
    settings: Settings,
) -> None:
    """Consume Kafka and keep the profiles up to date.

    Workers share the partitions and the stages. SIGTERM or Ctrl-C drains one and ends it.
    """
    from tiecast.streams.kafka.broker import Broker
    from tiecast.streams.kafka.logs import log_to_stderr

    def open_store() -> "tuple[Store, Identities]":
        store = settings.open_store(write=True)
        return store, settings.identities(store)

    broker, chosen = Broker.from_settings(settings), _chosen(stages)
    log_to_stderr(libraries=verbose)

    from tiecast.streams.kafka.app import run
    from tiecast.streams.kafka.health import reporting_health
    from tiecast.streams.kafka.worker import Worker

    worker = Worker(
        broker, open_store, chosen, session_timeout=session_timeout, accept_gaps=accept_gaps
    )

    def drain(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C does not wait
        worker.stop()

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
