"""`tiecast demo`."""

import contextlib
import math
import signal
from typing import get_args

import click

from tiecast.errors import SettingsError
from tiecast.state.keys import DEFAULT_NAMESPACE
from tiecast.state.shape import Method, Shape


@click.command()
@click.option(
    "--seconds",
    type=click.FloatRange(min=0),
    metavar="N",
    help="End this long after the tour, in place of waiting for Ctrl-C.",
)
@click.option("--port", type=click.IntRange(0, 65_535), help="[default: 8700, or a free one]")
@click.option("--open/--no-open", "browse", default=True, help="Open the explorer in a browser.")
@click.option("--method", type=click.Choice(get_args(Method)), default=Shape().method)
@click.option("--redis", metavar="URL", help="Use this Redis, in place of a temporary one.")
@click.option("--namespace", metavar="NAME", default=DEFAULT_NAMESPACE, help="It must be unused.")
def command(
    seconds: float | None,
    port: int | None,
    browse: bool,
    method: str,
    redis: str | None,
    namespace: str,
) -> None:
    """Watch the live service work on a made-up organisation.

    Starts Redis, a broker, a worker and the explorer. It reads no settings and keeps nothing.
    """
    from tiecast.demo.service import running_service

    for ending in signal.SIGTERM, signal.SIGHUP:
        signal.signal(ending, signal.default_int_handler)
    click.echo("Starting Redis, a broker that speaks Kafka's protocol, and a worker.")
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        service = stack.enter_context(running_service(redis, namespace, method))

        # These load while the worker does.
        from tiecast.demo.story import Story
        from tiecast.http.server import DEFAULT_PORT, open_explorer, serving
        from tiecast.streams.generate import Organisation

        def serve(port: int) -> str:
            return stack.enter_context(serving(service.client, service.producer, port=port))

        try:
            explorer = serve(DEFAULT_PORT if port is None else port)
        except SettingsError:
            if port is not None:
                raise
            explorer = serve(0)
        story = Story(service, Organisation())
        story.send_history()
        story.welcome_newcomer()
        story.suggest(explorer)
        if browse:
            open_explorer(explorer)
        if seconds is None:
            click.echo("\nEvents keep coming. Ctrl-C ends the demo and deletes its data.")
        story.keep_streaming(math.inf if seconds is None else seconds)
