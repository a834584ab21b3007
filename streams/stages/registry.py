"""The stages that follow the change log, by name, each imported only when it is wanted."""

from importlib import import_module

from tiecast.state.progress import STAGES
from tiecast.streams.stages.follower import Follower

FOLLOWERS = dict(zip(STAGES, ("Trainer", "TagTopics", "Propagator", "Catalogue"), strict=True))


def follower_class(name: str) -> type[Follower]:
    stage: type[Follower] = getattr(import_module(f"{__package__}.{name}"), FOLLOWERS[name])
    return stage
