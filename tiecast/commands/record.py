"""`tiecast record`."""

import contextlib
import math
from typing import IO

import click

from tiecast.errors import InputError, InvalidEventError
from tiecast.options import with_settings
from tiecast.settings import Settings


def _seconds(_: click.Context, option: click.Parameter, text: str | None) -> float | None:
    from tiecast.streams.events import epoch_seconds

    time: float | str | None = text
    with contextlib.suppress(ValueError):
        time = float(text or "")
    try:
        return None if time is None else epoch_seconds(time)
    except InvalidEventError:
        raise click.BadParameter("give ISO 8601, such as 2026-03-01, or epoch seconds") from None


@click.command()
@click.option("--since", metavar="TIME", callback=_seconds, help="The first `time` to take.")
@click.option("--until", metavar="TIME", callback=_seconds, help="The first `time` to leave.")
@click.option("--out", type=click.File("wb"), default="-", help="In place of standard output.")
@with_settings
def command(since: float | None, until: float | None, out: IO[bytes], settings: Settings) -> None:
    """Cut a test fixture from Kafka, with identities replaced.

    People, pages and files are numbered, and text becomes word counts without people's names.
    Workers are not disturbed.
    """
    from tiecast.rules import identity_rules
    from tiecast.streams.events import encode
    from tiecast.streams.kafka.broker import Broker
    from tiecast.streams.kafka.reader import read_everything
    from tiecast.streams.kafka.recording import Anonymiser, cut

    broker, identities = Broker.from_settings(settings), identity_rules(settings)
    events, forgotten = cut(
        read_everything(broker),
        -math.inf if since is None else since,
        math.inf if until is None else until,
    )
    lines = [encode(event) + b"\n" for event in Anonymiser(identities, forgotten)(events)]
    if not lines:
        raise InputError("Kafka has no events in that range of time")
    out.writelines(lines)
    click.echo(f"{len(lines):,} events recorded", err=True)
