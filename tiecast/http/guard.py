"""Who may talk to the server.

No browser attaches a token by itself, so with one any Host is safe, and a proxy or a container name
works. The demo has none. It is on loopback, and must keep out other sites' pages in the user's
browser, which come by DNS rebinding (a foreign Host) or by a cross-site request.
"""

import hmac
import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders, QueryParams
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tiecast.http.tokens import Tokens

API = "/v1"
# What the lookup token opens, by the first part of the path. A new route is closed to it.
_LOOKUPS = frozenset(
    {"lookup", "people", "popular", "names", "search", "display-names", "topics", "topic", "tags"}
    | {"who", "similar", "rank", "recommend", "items", "changes", "examples"}
)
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


def is_lookup_route(path: str) -> bool:
    """
    >>> is_lookup_route("/v1/tags/popular"), is_lookup_route("/v1/ties")
    (True, False)
    """
    return path.removeprefix(f"{API}/").partition("/")[0] in _LOOKUPS


class Guard:
    """ASGI middleware that refuses a request before any route sees it."""

    def __init__(self, app: ASGIApp, tokens: Tokens | None) -> None:
        self._app = app
        self._tokens = tokens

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
        if self._tokens:
            return _check_token(self._tokens, scope, headers) if private else None
        host = headers.get("host", "")
        if not is_loopback(_host_name(host)):
            reason = "without a token only localhost is served"
            return JSONResponse({"error": reason}, 421)
        same_origin = headers.get("origin", f"http://{host}") == f"http://{host}"
        same_site = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        if private and not (same_origin and same_site):
            return JSONResponse({"error": "requests from other sites' pages are refused"}, 403)
        return None


def _check_token(tokens: Tokens, scope: Scope, headers: Headers) -> JSONResponse | None:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    is_full, is_lookup = (
        scheme.lower() == "bearer" and hmac.compare_digest(given.encode("latin-1"), one.encode())
        for one in tokens
    )
    if not (is_full or is_lookup):
        reason = "send the token as `Authorization: Bearer TOKEN`; `tiecast token` prints it"
        return JSONResponse({"error": reason}, 401, {"www-authenticate": "Bearer"})
    # `near` answers with paths, which are made of ties.
    looks_up = is_lookup_route(scope["path"]) and "near" not in QueryParams(scope["query_string"])
    scope["state"] = {**scope.get("state", {}), "only_looks_up": not is_full}
    if is_full or looks_up:
        return None
    return JSONResponse({"error": "this needs the full token; the one given only looks up"}, 403)


def _host_name(header: str) -> str:
    try:
        return urlsplit(f"//{header}").hostname or ""
    except ValueError:
        return ""
