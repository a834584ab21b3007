"""The settings as command-line options."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, get_args

import click
from msgspec.structs import replace

from tiecast.settings import EMBEDDED_FOLDER, Settings
from tiecast.state.store_settings import Method, StoreSettings

if TYPE_CHECKING:
    from tiecast.streams.identity import Identities

_DEFAULTS = StoreSettings()
_SHOWN = {
    "redis": ("URL", "Redis to use; by default an embedded one under ./.tiecast/."),
    "kafka": ("HOST:PORT", "Kafka's bootstrap servers."),
    "namespace": ("NAME", "The first part of every key.  [default: tiecast]"),
    "method": ("|".join(get_args(Method)), f"How interests spread.  [default: {_DEFAULTS.method}]"),
    "topics": ("N", "How many topics; by default it follows the corpus."),
    "model": ("DIR", "Pin the model that `tiecast train` wrote there."),
    "tolerance": ("X", f"L1 error allowed in a profile.  [default: {_DEFAULTS.tolerance}]"),
    "min_support": ("N", f"Posts that a tag topic needs.  [default: {_DEFAULTS.min_support}]"),
    "half_life": ("DAYS", "Let ties and interests fade; by default they do not."),
}
_FLAGS = ("stem_tags", "keep_automatic", "opt_in")
# Any user of the machine can see a command line.
_SECRETS = ("secret", "token", "lookup_token", "kafka_password")
_NAMES = [name for name in Settings.__struct_fields__ if name not in _SECRETS]


def setting_options(function: Callable[..., Any], *, hidden: bool = False) -> Callable[..., Any]:
    """Add an option for each setting. The rarer ones are left out of `--help`."""
    for name in reversed(_NAMES):
        option = name.replace("_", "-")
        metavar, description = _SHOWN.get(name, (None, None))
        function = click.option(
            f"--{option}/--no-{option}" if name in _FLAGS else f"--{option}",
            f"setting_{name}",
            default=None,
            metavar=metavar,
            help=description,
            hidden=hidden or name not in _SHOWN,
        )(function)
    return function


def with_settings(function: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command `settings`. The options may come before or after the command's name."""

    @functools.wraps(function)
    def with_loaded(*arguments: Any, **parameters: Any) -> Any:
        outer = click.get_current_context().find_root().params
        options = {name: parameters.pop(f"setting_{name}") for name in _NAMES}
        for name, value in options.items():
            options[name] = outer.get(f"setting_{name}") if value is None else value
        return function(*arguments, settings=Settings.load(options), **parameters)

    return setting_options(with_loaded)


def identity_rules(settings: Settings) -> "Identities":
    """The store's, or with no store in reach those that the settings would give one."""
    if settings.redis or EMBEDDED_FOLDER.is_dir():
        return settings.identities(settings.open_store())
    from tiecast.state.redis.embedded import scratch_redis  # --help need not load redis

    with scratch_redis() as url:
        return settings.identities(replace(settings, redis=url, model=None).open_store(write=True))
