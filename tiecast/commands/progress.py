"""Progress bars for long work: on standard error, and only on a terminal."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from tqdm import tqdm


def progress_bar(description: str, total: int | None = None, unit: str = "") -> Any:
    return tqdm(
        desc=description, total=total, unit=unit, unit_scale=True, disable=None, leave=False
    )


def mover(bar: Any) -> Callable[[int, int | None], None]:
    """A callback of (done, total) that moves a bar."""

    def move(done: int, total: int | None) -> None:
        bar.total = total
        bar.update(done - bar.n)

    return move


@contextlib.contextmanager
def stage_progress(after: Any = None) -> Iterator[Callable[[str], None]]:
    """A callback that shows which stage is at work, in place of the bar `after`."""
    bars: dict[str, Any] = {"": after} if after is not None else {}

    def step(stage: str) -> None:
        if stage not in bars:
            close()
            bars[stage] = progress_bar(stage, unit=" steps")
        bars[stage].update()

    def close() -> None:
        while bars:
            bars.popitem()[1].close()

    try:
        yield step
    finally:
        close()
