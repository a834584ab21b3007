"""The `tiecast` command. Each module of tiecast.commands is one group of subcommands."""

import functools
import signal
import sys
from collections.abc import Iterator
from importlib import import_module
from typing import Any

import click

from tiecast.commands.options import setting_options
from tiecast.errors import TiecastError
from tiecast.streams.process import collect_garbage_rarely

_GROUPS = {
    "Try it": "try_it",
    "Bring events in": "intake",
    "Ask": "ask",
    "Serve": "serving",
    "People and privacy": "privacy",
    "Run the service": "service",
    "Models": "modelling",
}


def _load(group: str) -> list[click.Command]:
    commands: list[click.Command] = import_module(f"tiecast.commands.{group}").COMMANDS
    return commands


def _commands() -> Iterator[click.Command]:
    for group in _GROUPS.values():
        yield from _load(group)


class Commands(click.Group):
    """Lists the subcommands by group, and turns the faults that users meet into one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [str(command.name) for command in _commands()]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return next((command for command in _commands() if command.name == cmd_name), None)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, group in _GROUPS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{one.name:<9}", one.get_short_help_str(70)) for one in _load(group)]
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
