"""`tiecast rejected`."""

import click
import msgspec

from tiecast.options import with_settings
from tiecast.settings import Settings


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
@with_settings
def command(as_json: bool, settings: Settings) -> None:
    """List the rejected events: where each was, and why."""
    from tiecast.state.rejections import read_rejections

    for rejection in read_rejections(settings.open_store()):
        click.echo(msgspec.json.encode(rejection) if as_json else rejection)
