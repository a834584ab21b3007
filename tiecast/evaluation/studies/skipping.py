"""How an experiment says that the data cannot support it."""

from collections.abc import Callable
from typing import TypeVar

Value = TypeVar("Value")


class UnsupportedError(Exception):
    """The message says what the data lacks."""


def require(condition: object, lacking: str) -> None:
    if not condition:
        raise UnsupportedError(lacking)


class Attempts:
    """Runs experiments by name, and keeps the reason for each that had to be skipped.

    >>> attempts = Attempts()
    >>> attempts.run("roles", lambda: require(False, "there are no roles"))
    >>> attempts.skipped
    {'roles': 'there are no roles'}
    """

    def __init__(self, on_start: Callable[[str], None] = lambda name: None) -> None:
        self.skipped: dict[str, str] = {}
        self._on_start = on_start

    def run(self, name: str, experiment: Callable[[], Value]) -> Value | None:
        self._on_start(name)
        try:
            return experiment()
        except UnsupportedError as error:
            self.skipped[name] = str(error)
            return None

    def needed(self, name: str, outcome: Value | None) -> Value:
        """An earlier experiment's outcome. If that was skipped, so is the one that needs it."""
        if outcome is None:
            raise UnsupportedError(self.skipped[name])
        return outcome
