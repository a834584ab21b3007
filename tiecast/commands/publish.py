"""`tiecast publish`."""

from typing import Any

import click

from tiecast.commands.import_ import valid_payloads
from tiecast.errors import SettingsError
from tiecast.options import with_settings
from tiecast.settings import Settings


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--user", help="Who owns the bookmarks or documents among the files.")
@click.option("--terms", is_flag=True, help="Send word counts in place of text.")
@click.option("--hash-names", is_flag=True, help="Send people as hashes keyed by TIECAST_SECRET.")
@with_settings
def command(
    files: tuple[str, ...], user: str | None, terms: bool, hash_names: bool, settings: Settings
) -> None:
    """Send files of events to Kafka.

    A FILE holds events, or is anything that `tiecast import` reads. If events are invalid, the
    rest are sent and the exit status is 1. Sending a file twice changes nothing.
    """
    from tiecast.streams.kafka.broker import Broker
    from tiecast.streams.kafka.producer import Producer

    broker, sent = Broker.from_settings(settings), 0
    with Producer(broker, terms=terms, **(_hashing(settings) if hash_names else {})) as producer:
        for payloads in valid_payloads(files, user, summary_on_stderr=True):
            producer.deliver(payloads)
            sent += len(payloads)
    click.echo(f"Kafka has acknowledged {sent:,} events.", err=True)


def _hashing(settings: Settings) -> dict[str, Any]:
    from tiecast.rules import identity_rules

    if not settings.secret:
        raise SettingsError("--hash-names needs the store's secret; set TIECAST_SECRET")
    identities = identity_rules(settings)
    return {"secret": settings.secret, "left_out": lambda name: identities[name] is None}
