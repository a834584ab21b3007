"""The garbage collector's pace in tiecast's own processes. An app's is left alone."""

import gc


def collect_garbage_rarely() -> None:
    """A batch makes many short-lived containers but no cycles, so scanning them is wasted."""
    gc.set_threshold(200_000, 20, 50)
