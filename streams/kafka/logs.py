"""What a worker's processes write to standard error."""

import logging


def log_to_stderr(*, libraries: bool = False) -> None:
    """Kafka's clients call every rebalance an error, so they are heard only on request."""
    logging.basicConfig(
        format="%(asctime)s %(levelname)s %(message)s",
        level=logging.INFO if libraries else logging.CRITICAL,
    )
    logging.getLogger("tiecast").setLevel(logging.INFO)
