"""The identity rules, for commands that apply them before an event reaches a store."""

from msgspec.structs import replace

from tiecast.settings import EMBEDDED_FOLDER, Settings
from tiecast.state.embedded import scratch_redis
from tiecast.streams.identity import Identities


def identity_rules(settings: Settings) -> Identities:
    """The store's, or with no store in reach those that the settings would give one."""
    if settings.redis or EMBEDDED_FOLDER.is_dir():
        return settings.identities(settings.open_store())
    with scratch_redis() as url:
        return settings.identities(replace(settings, redis=url, model=None).open_store(write=True))
