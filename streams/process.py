"""How tiecast's own processes are set up. An app's process is left as it is."""

import gc
import logging


def collect_garbage_rarely() -> None:
    """A batch makes many short-lived containers but no cycles, so scanning them is wasted."""
    gc.set_threshold(200_000, 20, 50)


def log_to_stderr(*, libraries: bool = False) -> None:
    """Kafka's clients call every rebalance an error, so they are heard only on request."""
    logging.basicConfig(
        format="%(asctime)s %(levelname)s %(message)s",
        level=logging.INFO if libraries else logging.CRITICAL,
    )
    logging.getLogger("tiecast").setLevel(logging.INFO)
