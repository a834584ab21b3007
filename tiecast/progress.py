"""Progress bars for long work: on standard error, and only on a terminal."""

from collections.abc import Callable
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
