"""`tiecast schema`"""

import json

import click


@click.command("schema")
def command() -> None:
    """Print the JSON Schema of the events."""
    from tiecast.streams.schema import json_schema

    click.echo(json.dumps(json_schema(), indent=2))
