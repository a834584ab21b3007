"""`tiecast stop`."""

import click

from tiecast.settings import EMBEDDED_FOLDER


@click.command()
def command() -> None:
    """Stop this folder's embedded Redis. Its data stays."""
    from tiecast.state.embedded import stop_embedded_redis

    stopped = stop_embedded_redis(EMBEDDED_FOLDER)
    click.echo("Stopped." if stopped else "No embedded Redis is running for this folder.", err=True)
