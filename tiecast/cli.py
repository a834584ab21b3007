"""The `tiecast` command. Each module of tiecast.commands is one subcommand."""

import functools
import pkgutil
import sys
from importlib import import_module
from typing import Any

import click

import tiecast.commands
from tiecast.errors import TiecastError
from tiecast.options import setting_options
from tiecast.streams.garbage import collect_garbage_rarely

_MODULES = {
    module.name.rstrip("_").replace("_", "-"): module.name
    for module in pkgutil.iter_modules(tiecast.commands.__path__)
    if not module.name.startswith("_")
}


class Commands(click.Group):
    """Loads a subcommand when it is named, and turns the faults that users meet into one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        command: click.Command = import_module(f"tiecast.commands.{_MODULES[cmd_name]}").command
        return command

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
