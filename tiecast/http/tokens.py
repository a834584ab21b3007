"""The server's two tokens, and the file that keeps one when the settings give none."""

import hashlib
import hmac
import secrets
from pathlib import Path
from typing import NamedTuple

import platformdirs
from filelock import FileLock

from tiecast.errors import SettingsError
from tiecast.settings import Settings

MIN_TOKEN_LENGTH = 16


class Tokens(NamedTuple):
    full: str
    lookup: str


def tokens_of(full: str, lookup: str | None = None) -> Tokens:
    """By default the lookup token is derived from the full one, which it does not give away.

    >>> tokens_of("sixteen-letters!") == tokens_of("sixteen-letters!")
    True
    """
    for token in filter(None, (full, lookup)):
        if len(token) < MIN_TOKEN_LENGTH:
            raise SettingsError(f"a token must have at least {MIN_TOKEN_LENGTH} characters")
    if lookup == full:
        raise SettingsError("the lookup token must differ from the token")
    return Tokens(full, lookup or hmac.new(full.encode(), b"lookup", "sha256").hexdigest()[:43])


def load_tokens(settings: Settings) -> Tokens:
    return tokens_of(settings.token or _kept_token(settings), settings.lookup_token)


def private_folder(settings: Settings) -> Path:
    """One for each store, so that an app's token opens no other store of the same user."""
    store = f"{settings.redis or Path.cwd()} {settings.namespace}"
    folder = platformdirs.user_state_path("tiecast") / hashlib.sha256(store.encode()).hexdigest()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def _kept_token(settings: Settings) -> str:
    try:
        path = private_folder(settings) / "token"
        with FileLock(path.with_suffix(".lock")):
            path.touch(mode=0o600)
            if not path.read_text():
                path.write_text(secrets.token_urlsafe(32))
            return path.read_text().strip()
    except OSError as error:
        raise SettingsError(f"cannot keep a token ({error}); set TIECAST_TOKEN") from None
