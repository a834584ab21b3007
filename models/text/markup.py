"""HTML to the text that a reader sees."""

import html
import re

# Every repetition is bounded or stops at the next "<", so the cost is linear in the text.
_IS_HTML = re.compile(r"<(?:/[a-z][a-z0-9]{0,9}>|(?:br|p|div|html|body|img|font)[ />])", re.I)
_UNSEEN = re.compile(
    r"<(script|style|head)\b.*?(?:</\1>|\Z)|<!--.*?(?:-->|\Z)", re.IGNORECASE | re.DOTALL
)
_HISTORY = re.compile(
    r"<div[^<>]{0,200}(?:gmail_quote|gmail_signature|yahoo_quoted|divRplyFwdMsg|moz-signature)"
)
_QUOTATION = re.compile(r"<(/?)blockquote\b[^<>]*>", re.IGNORECASE)
_LINE_BREAK = re.compile(r"<(?:br|/?p|/?div|/tr|/li|/h[1-6]|hr)\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"<[/!?]?[a-zA-Z][^<>]*>")


def without_markup(text: str, *, message: bool) -> str:
    """Drop tags, scripts and styles, and from a message what its markup shows to be quoted.

    >>> without_markup("<b>R&amp;D</b><blockquote>old</blockquote>", message=True).split()
    ['R&D', '>']
    """
    if "<" in text and _IS_HTML.search(text):
        text = _UNSEEN.sub(" ", text)
        if message:
            text = _without_quotations(_HISTORY.split(text, maxsplit=1)[0])
        text = _TAG.sub(" ", _LINE_BREAK.sub("\n", text))
    return html.unescape(text) if "&" in text and ";" in text else text


def _without_quotations(text: str) -> str:
    """Leave an empty quoted line for each quotation, as plain mail would have it."""
    first, *parts = _QUOTATION.split(text)
    kept, depth = [first], 0
    for closing, following in zip(parts[::2], parts[1::2], strict=True):
        depth = max(depth + (-1 if closing else 1), 0)
        if not depth:
            kept.append(following)
    return "\n>\n".join(kept)
