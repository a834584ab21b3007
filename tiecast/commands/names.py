from typing import TYPE_CHECKING

import click

from tiecast.answers import answering, offset_option

if TYPE_CHECKING:
    from tiecast.client import Client


@click.command()
@click.argument("prefix", default="")
@click.option("--limit", default=100, show_default=True, help="How many to show.")
@offset_option
@answering(list)
def command(client: "Client", prefix: str, **paging: int) -> list[str]:
    """List the people who have a profile, or those whose names start so."""
    return client.names(prefix, **paging)
