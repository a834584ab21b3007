"""`tiecast record`."""

import contextlib
import math
from typing import IO, TYPE_CHECKING

import click

from tiecast.errors import InputError, InvalidEventError
from tiecast.options import with_settings
from tiecast.settings import Settings

if TYPE_CHECKING:
    from tiecast.streams.kafka.broker import Broker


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
@click.option("--rejected", is_flag=True, help="Fetch the rejected events as they are, to mend.")
@with_settings
def command(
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
    from tiecast.rules import identity_rules
    from tiecast.streams.events import encode
    from tiecast.streams.kafka.reader import read_everything
    from tiecast.streams.kafka.recording import Anonymiser, cut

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
