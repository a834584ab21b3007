"""Runs the HTTP app on a thread of its own."""

import os
import socket
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path

import uvicorn

from tiecast.client import Client
from tiecast.errors import SettingsError
from tiecast.http.app import create_app
from tiecast.http.guard import is_loopback
from tiecast.http.tokens import Tokens

DEFAULT_PORT = 8700
_GRACE_SECONDS = 5


def open_explorer(link: str, private_folder: Path | None = None) -> None:
    """Only for someone at a desktop: elsewhere a text browser would take over the terminal.

    Any user can see a browser's command line, so a link with a token goes through a private file.
    """
    desktop = sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if desktop and sys.stdout.isatty():
        if private_folder:
            page = private_folder / "open.html"
            page.write_text(f'<meta http-equiv="refresh" content="0; url={escape(link)}">')
            link = page.as_uri()
        webbrowser.open(link)


@contextmanager
def serving(
    client: Client,
    host: str = "127.0.0.1",
    port: int = DEFAULT_PORT,
    tokens: Tokens | None = None,
) -> Iterator[str]:
    """Serve until the block ends, and give the address. Port 0 takes any free one.

    Events are taken only if the client has a producer.
    """
    if not tokens and not is_loopback(host):
        raise SettingsError("only loopback can be served without a token")
    stopping = threading.Event()
    app = create_app(client, tokens, stopping)
    # The access log would name everyone who was looked up.
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        ws="none",
        lifespan="off",
        timeout_graceful_shutdown=2 * _GRACE_SECONDS,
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
            # A connection that came in just then is never closed, and is not worth an error.
            thread.join(_GRACE_SECONDS)
            server.force_exit = True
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
