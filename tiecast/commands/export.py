"""`tiecast export`."""

import click
import msgspec

from tiecast.options import with_settings
from tiecast.settings import Settings


@click.command()
@click.argument("what", type=click.Choice(["people", "ties", "topics", "tag-topics"]))
@with_settings
def command(what: str, settings: Settings) -> None:
    """Print people, ties, topics or tag topics as sorted JSON Lines."""
    from tiecast.progress import progress_bar
    from tiecast.streams.export import export

    output = click.get_binary_stream("stdout")
    encode = msgspec.json.Encoder().encode
    with progress_bar(what, unit=" lines") as bar:
        for line in export(settings.open_store(), what):
            output.write(encode(line) + b"\n")
            if not output.isatty():
                bar.update()
