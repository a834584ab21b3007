from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from tiecast.answers import answering, offset_option

if TYPE_CHECKING:
    from tiecast.client import Client
    from tiecast.queries.results import Topic


def _describe(topics: list["Topic"]) -> Iterator[str]:
    return (f"{one.topic:4}  {' '.join(one.keywords[:10])}" for one in topics)


@click.command()
@click.option("--limit", default=2_000, show_default=True, help="How many to show.")
@offset_option
@answering(_describe)
def command(client: "Client", **paging: int) -> list["Topic"]:
    """List the topics, with their numbers and keywords."""
    return client.topics(**paging)
