"""The `tiecast` command. Each module of tiecast.commands is one subcommand."""

import functools
import signal
import sys
from importlib import import_module
from keyword import iskeyword
from typing import Any

import click

from tiecast.errors import TiecastError
from tiecast.options import setting_options
from tiecast.streams.garbage import collect_garbage_rarely

_SECTIONS = {
    "Try it": "demo generate",
    "Bring events in": "replay import publish validate schema record rejected",
    "Ask": "lookup names why ties who similar recommend rank topics tags watch serve",
    "Run the service": "worker status configure forget export stop",
    "Models": "train retrain evaluate",
}
_NAMES = " ".join(_SECTIONS.values()).split()


def _load(name: str) -> click.Command:
    module = import_module(f"tiecast.commands.{name}{'_' if iskeyword(name) else ''}")
    command: click.Command = module.command
    return command


class Commands(click.Group):
    """Loads a subcommand when it is named, and turns the faults that users meet into one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return _NAMES

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in _NAMES else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{name:<9}", _load(name).get_short_help_str(70)) for name in names.split()]
                )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except TiecastError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            raise click.ClickException(str(error)) from None
        except Exception as error:
            if (redis := sys.modules.get("redis")) and isinstance(error, redis.RedisError):
                raise click.ClickException(f"cannot use Redis: {error}") from None
            raise


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tiecast")
@functools.partial(setting_options, hidden=True)
def main(**_: Any) -> None:
    """Interest profiles for everyone, including people who never post.

    Start with `tiecast demo`. Every option is also a TIECAST_* variable and a key of tiecast.toml.
    """
    collect_garbage_rarely()
    # Unwind, or a scratch Redis would outlive the command with the user's data in it.
    for ending in signal.SIGTERM, signal.SIGHUP:
        if signal.getsignal(ending) == signal.SIG_DFL:
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
