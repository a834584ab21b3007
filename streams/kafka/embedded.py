"""A broker that needs no Java: librdkafka's mock cluster, which speaks Kafka's protocol."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_char_p, c_void_p
from typing import Any

from confluent_kafka import cimpl


def _call(name: str, *arguments: object, returns: Any = None) -> Any:
    """Python's binding does not reach librdkafka's mock API, but its wheel holds the library."""
    function = getattr(ctypes.CDLL(cimpl.__file__), f"rd_kafka_{name}")
    function.restype = returns
    result = function(*arguments)
    return c_void_p(result) if returns is c_void_p else result


@contextmanager
def embedded_kafka() -> Iterator[str]:
    """Yield the loopback address of a broker that lives in this process's memory.

    It keeps about 5 MB of each partition and drops what is older: for demos and tests only.
    """
    options, no_message = _call("conf_new", returns=c_void_p), (None, ctypes.c_size_t(0))
    _call("conf_set", options, b"log_level", b"0", *no_message)
    host = _call("new", 0, options, *no_message, returns=c_void_p)
    cluster = _call("mock_cluster_new", host, 1, returns=c_void_p)
    if not cluster:
        raise OSError("the embedded broker cannot listen on loopback")
    try:
        # Or a first worker would wait three seconds for others.
        _call("mock_group_initial_rebalance_delay_ms", cluster, 0)
        yield _call("mock_cluster_bootstraps", cluster, returns=c_char_p).decode()
    finally:
        _call("mock_cluster_destroy", cluster)
        _call("destroy", host)
