"""Runs the HTTP app on a thread of its own."""

import os
import socket
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import uvicorn

from tiecast.client import Client
from tiecast.errors import SettingsError
from tiecast.http.app import create_app
from tiecast.http.guard import is_loopback

if TYPE_CHECKING:
    from tiecast.streams.kafka.producer import Producer

DEFAULT_PORT = 8700
MIN_TOKEN_LENGTH = 16


def refuse_exposure(host: str, token: str | None) -> None:
    if token and len(token) < MIN_TOKEN_LENGTH:
        raise SettingsError(f"the token must have at least {MIN_TOKEN_LENGTH} characters")
    if not token and not is_loopback(host):
        raise SettingsError(
            f"serving on {host or 'every address'} would show everyone's ties to the network; "
            "set TIECAST_TOKEN, or leave --host out"
        )


def open_explorer(address: str) -> None:
    """Only for someone at a desktop: elsewhere a text browser would take over the terminal."""
    desktop = sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if desktop and sys.stdout.isatty():
        webbrowser.open(address)


@contextmanager
def serving(
    client: Client,
    producer: "Producer | None" = None,
    host: str = "127.0.0.1",
    port: int = DEFAULT_PORT,
    token: str | None = None,
) -> Iterator[str]:
    """Serve until the block ends, and give the address. Port 0 takes any free one."""
    refuse_exposure(host, token)
    stopping = threading.Event()
    app = create_app(client, producer, token, stopping)
    # The access log would name everyone who was looked up.
    config = uvicorn.Config(
        app, log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=5
    )
    server = uvicorn.Server(config)
    with _listen(host, port) as listener:
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],), name="http", daemon=True)
        thread.start()
        try:
            yield address
        finally:
            stopping.set()
            server.should_exit = True
            thread.join()


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise SettingsError(
            f"cannot listen on {host} port {port} ({error.strerror}); choose another with --port"
        ) from None
    # Connections inherit this. Without it every reply on a kept-alive one waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
