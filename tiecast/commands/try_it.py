"""The commands under "Try it" in --help."""

import contextlib
import math
import signal
from typing import IO, Any, get_args

import click

from tiecast.errors import SettingsError
from tiecast.state.redis.keys import DEFAULT_NAMESPACE
from tiecast.state.store_settings import Method, StoreSettings


@click.command("demo")
@click.option(
    "--seconds",
    type=click.FloatRange(min=0),
    metavar="N",
    help="End this long after the tour, in place of waiting for Ctrl-C.",
)
@click.option("--port", type=click.IntRange(0, 65_535), help="[default: 8700, or a free one]")
@click.option("--open/--no-open", "browse", default=True, help="Open the explorer in a browser.")
@click.option("--method", type=click.Choice(get_args(Method)), default=StoreSettings().method)
@click.option("--redis", metavar="URL", help="Use this Redis, in place of a temporary one.")
@click.option("--namespace", metavar="NAME", default=DEFAULT_NAMESPACE, help="It must be unused.")
def demo_command(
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
            return stack.enter_context(serving(service.client, port=port))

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


_COUNT = click.IntRange(min=0)
_SOME = click.IntRange(min=1)


@click.command("generate")
@click.option("--people", type=click.IntRange(min=2), default=300, show_default=True)
@click.option("--seed", type=_COUNT, default=0, show_default=True)
@click.option("--contributors", type=_SOME, help="People who write.  [default: a quarter]")
@click.option("--subjects", type=_SOME, help="True subjects.  [default: 0.7 x root of people]")
@click.option("--messages", type=_COUNT, help="Mails and chats.  [default: 50 a contributor]")
@click.option("--bookmarks", type=_COUNT, help="Bookmarks.  [default: 16 a contributor]")
@click.option("--urls", type=_SOME, help="Distinct pages.  [default: a quarter of the bookmarks]")
@click.option("--tags", type=_SOME, help="Distinct tags, at least 16 a subject.")
@click.option("--files", type=_COUNT, help="Shared files.  [default: 1 a contributor]")
@click.option("--days", type=click.IntRange(1, 36_500), default=90, show_default=True)
@click.option("--shift", is_flag=True, help="Change every subject halfway through.")
@click.option("--out", type=click.File("wb"), default="-", help="In place of standard output.")
@click.option("--truth", type=click.File("wb"), help="Also write everyone's true interests here.")
def generate_command(out: IO[bytes], truth: IO[bytes] | None, **sizes: Any) -> None:
    """Write the events of a made-up organisation.

    The last few are mails to newcomer@example.org, who has written nothing.
    """
    from itertools import chain

    from msgspec.json import Encoder

    from tiecast.commands.progress import progress_bar
    from tiecast.streams.generate import Organisation

    organisation = Organisation(**sizes)
    encode_lines = Encoder().encode_lines
    with progress_bar("Generating", organisation.size, " events") as bar:
        for batch in chain(organisation.batches(), [organisation.welcome()]):
            out.write(encode_lines(batch))
            bar.update(len(batch))
    if truth:
        people = [*organisation.people, organisation.newcomer]
        truth.write(
            encode_lines({"person": p, "interests": organisation.interests(p)} for p in people)
        )


COMMANDS = [demo_command, generate_command]
