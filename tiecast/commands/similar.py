from typing import TYPE_CHECKING

import click

from tiecast.answers import answering, describe_matches, limit_option, offset_option

if TYPE_CHECKING:
    from tiecast.client import Client
    from tiecast.queries.results import Match


@click.command()
@click.argument("person")
@limit_option
@offset_option
@answering(describe_matches)
def command(client: "Client", person: str, **paging: int) -> list["Match"]:
    """Find people with like interests."""
    return client.similar(person, **paging)
