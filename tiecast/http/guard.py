"""Who may talk to the server.

Without a token the server is on loopback, and what it must keep out is other sites' pages in the
user's browser: by DNS rebinding (a foreign Host) or by a cross-site request. With a token, which
no browser attaches by itself, any Host is safe, so a proxy or a container name works.
"""

import hmac
import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

API = "/v1"
_RESPONSE_HEADERS = {
    "content-security-policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-store",
}


def is_loopback(host: str) -> bool:
    """
    >>> [is_loopback(host) for host in ("localhost", "::1", "0.0.0.0", "localhost.example.org")]
    [True, True, False, False]
    """
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Guard:
    """ASGI middleware that refuses a request before any route sees it."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_hardened(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send_hardened)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        private = scope["path"].startswith(API)
        if self._token:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            right = hmac.compare_digest(given.encode("latin-1"), self._token.encode())
            if private and not (right and scheme.lower() == "bearer"):
                reason = "send the token as `Authorization: Bearer TOKEN`"
                return JSONResponse({"error": reason}, 401, {"www-authenticate": "Bearer"})
            return None
        host = headers.get("host", "")
        if not is_loopback(_host_name(host)):
            reason = "without a token only localhost is served; set TIECAST_TOKEN"
            return JSONResponse({"error": reason}, 421)
        same_origin = headers.get("origin", f"http://{host}") == f"http://{host}"
        same_site = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        if private and not (same_origin and same_site):
            return JSONResponse({"error": "requests from other sites' pages are refused"}, 403)
        return None


def _host_name(header: str) -> str:
    try:
        return urlsplit(f"//{header}").hostname or ""
    except ValueError:
        return ""
