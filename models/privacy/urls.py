"""Taking credentials out of a URL."""

import re
from urllib.parse import unquote

from tiecast.models.privacy.sensitive import is_issued_token

# Up to the last `@` before the path, or past a `/` or `#` that a password holds unescaped.
_USER = re.compile(
    r"(\s*(?:[a-z][a-z\d+.-]*:)+//)(?:[^/?#]*@|[^/?#:@\[]*:(?!\d*(?:[/?#]|$))[^@\s]*@)", re.I
)
_PARTS = re.compile(r"([^?#]*)(?:\?([^#]*))?(?:#(.*))?", re.DOTALL)
_SESSION_IN_PATH = re.compile(r";(?:jsessionid|phpsessid|sessionid|sid)=[^/;]*", re.I)
_TOKEN_IN_PATH = re.compile(
    r"(/(?:tokens?|reset|reset[_-]password|password[_-]reset|invite|verify|magic[_-]?link"
    r"|services/T\w+/B\w+|webhooks/\d+)/)(?=[a-z_-]*\d)[\w.-]{20,}",
    re.I,
)
_SECRET_NAME = re.compile(
    r"token|secret|passw|passcode|passphrase|credential|signature|sess(?:ion)?[_-]?(?:id|key)"
    r"|(?:api|access|auth|app|private|resource|rl|license)[_-]?key|^x-(?:amz|goog)-|^saml"
    r"|(?:^|[\W_])(?:key|pass|pwd?|pin|auth|authorization|sig|jwt|otp|sid|session|hmac|nonce"
    r"|bearer|csrf|xsrf)$",
    re.I,
)
_SECRET_IF_LONG = ("code", "state", "ticket", "hash")
# Their values say which page is meant, however random they look.
_NAMES_A_PAGE = re.compile(r"(?:.*id|v|q|list|title|page|path|file|doc)", re.I | re.DOTALL)
_RANDOM_VALUE = re.compile(r"(?=.*\d)(?=.*[a-z])(?=.*[A-Z])[A-Za-z\d+/=_-]{32,}")
_MAY_HOLD_ONE = re.compile(r"[@?#;]|[\w.-]{20}")
_MOST_PASSES = 8
_NOTHING_LEFT = "about:blank"


def clean_url(url: str) -> str:
    """Without a user, a password, and parameters that look secret. All else stays as it is.

    What is not a URL, such as a file's name, is returned unchanged.

    >>> clean_url("https://ann:hunter2@host/path?token=SECRET&page=2#access_token=x")
    'https://host/path?page=2'
    """
    if ("://" not in url and "=" not in url.partition("?")[2]) or not _MAY_HOLD_ONE.search(url):
        return url
    for _ in range(_MOST_PASSES):  # taking one secret out can bring another into place
        if (cleaned := _clean_once(url)) == url:
            return url or _NOTHING_LEFT
        url = cleaned
    return _NOTHING_LEFT


def _clean_once(url: str, *, nested: bool = False) -> str:
    if user := _USER.match(url):
        url = user[1] + url[user.end() :]
    parts = _PARTS.match(url)
    assert parts
    path, query, fragment = parts.groups()
    path = _TOKEN_IN_PATH.sub(r"\1", _SESSION_IN_PATH.sub("", path))
    path = "/".join("" if is_issued_token(one) else one for one in path.split("/"))
    if fragment and "?" in fragment:  # the route of a single-page app, with a query of its own
        route, _, inner = fragment.partition("?")
        fragment = _parameters("", route, nested) + _parameters("?", inner, nested)
    return path + _parameters("?", query, nested) + _parameters("#", fragment, nested)


def _parameters(opening: str, text: str | None, nested: bool) -> str:
    if text is None:
        return ""
    pieces = re.split(r"(?=[&;])", text)
    kept = [piece for piece in pieces if not _is_secret(piece.lstrip("&;"), nested)]
    if len(kept) == len(pieces):
        return opening + text
    return opening + rest if (rest := "".join(kept).lstrip("&;")) else ""


def _is_secret(parameter: str, nested: bool) -> bool:
    name, equals, value = map(unquote, parameter.partition("="))
    return bool(
        (equals and _SECRET_NAME.search(name))
        or is_issued_token(value or name)
        or (name.lower() in _SECRET_IF_LONG and len(value) >= 16)
        or (_RANDOM_VALUE.fullmatch(value) and not _NAMES_A_PAGE.fullmatch(name))
        # A page to return to, which has a secret of its own.
        or (not nested and "/" in value and _clean_once(value, nested=True) != value)
    )
