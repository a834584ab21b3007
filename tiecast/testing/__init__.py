"""Testing an app by replay. The pytest plugin wraps this, and any other runner can use it."""

from tiecast.testing.replays import Replays
from tiecast.testing.snapshots import Snapshots

__all__ = ["Replays", "Snapshots"]
