"""The commands under "Serve" in --help."""

import signal
import threading
from contextlib import ExitStack, suppress

import click

from tiecast.commands.options import with_settings
from tiecast.errors import StoreError
from tiecast.settings import Settings


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65_535), default=8700, show_default=True)
@click.option("--open/--no-open", "browse", default=True, help="Open the explorer in a browser.")
@with_settings
def serve_command(settings: Settings, host: str, port: int, browse: bool) -> None:
    """Serve the queries and the explorer over HTTP.

    Callers need a token, which `tiecast token` prints. With --kafka, it also accepts events.
    """
    from tiecast.client import Client
    from tiecast.http.server import open_explorer, serving
    from tiecast.http.tokens import load_tokens, private_folder

    stop = threading.Event()
    with ExitStack() as stack:
        client = Client(settings.redis_url(), settings.namespace, settings.secret)
        stack.enter_context(client)
        tokens = load_tokens(settings)
        # A wrong secret or address shows now. A store that a worker has yet to make can wait.
        with suppress(StoreError):
            client.store.refresh()
        if settings.kafka:
            from tiecast.streams.kafka.producer import Producer

            client.producer = stack.enter_context(Producer.from_settings(settings))
        address = stack.enter_context(serving(client, host, port, tokens))
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, lambda *_: stop.set())
        # A token from the settings is known to its owner, and has no place in a service's log.
        link = address if settings.token else f"{address}/#/?token={tokens.full}"
        click.echo(f"The explorer and the API are at {link}")
        if browse:
            open_explorer(link, None if settings.token else private_folder(settings))
        stop.wait()


@click.command("token")
@click.option("--lookup", is_flag=True, help="The one for apps: it reads no ties, changes nothing.")
@with_settings
def token_command(settings: Settings, lookup: bool) -> None:
    """Print the token that `tiecast serve` asks for."""
    from tiecast.http.tokens import load_tokens

    tokens = load_tokens(settings)
    click.echo(tokens.lookup if lookup else tokens.full)


COMMANDS = [serve_command, token_command]
