import signal
import threading
from contextlib import ExitStack, suppress

import click

from tiecast.errors import StoreError
from tiecast.options import with_settings
from tiecast.settings import Settings


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Others need TIECAST_TOKEN.")
@click.option("--port", type=click.IntRange(0, 65_535), default=8700, show_default=True)
@click.option("--open/--no-open", "browse", default=True, help="Open the explorer in a browser.")
@with_settings
def command(settings: Settings, host: str, port: int, browse: bool) -> None:
    """Serve the queries and the explorer over HTTP.

    With --kafka, it also accepts events.
    """
    from tiecast.client import Client
    from tiecast.http.server import open_explorer, refuse_exposure, serving

    refuse_exposure(host, settings.token)
    stop = threading.Event()
    with ExitStack() as stack:
        client = Client(settings.redis_url(), settings.namespace, settings.secret)
        stack.enter_context(client)
        # A wrong secret or address shows now. A store that a worker has yet to make can wait.
        with suppress(StoreError):
            client.store.refresh()
        producer = None
        if settings.kafka:
            from tiecast.streams.kafka.producer import Producer

            producer = stack.enter_context(Producer.from_settings(settings))
        address = stack.enter_context(serving(client, producer, host, port, settings.token))
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, lambda *_: stop.set())
        click.echo(f"The explorer and the API are at {address}")
        if browse:
            open_explorer(address)
        stop.wait()
