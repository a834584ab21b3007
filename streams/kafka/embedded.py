"""A broker that needs no Java: librdkafka's mock cluster, which speaks Kafka's protocol."""

from collections.abc import Iterator
from contextlib import contextmanager

import confluent_kafka


@contextmanager
def embedded_kafka() -> Iterator[str]:
    """Yield the loopback address of a broker that lives in this process's memory.

    It keeps about 5 MB of each partition and drops what is older: for demos and tests only.
    """
    host = confluent_kafka.Producer({"test.mock.num.brokers": 1, "log_level": 0})
    try:
        (node,) = host.list_topics(timeout=30).brokers.values()
        yield f"{node.host}:{node.port}"
    finally:
        host.close()
