"""HTML and chat markup to the text that a reader sees."""

import html
import re

# Every repetition is bounded or stops at the next "<", so the cost is linear in the text.
# Plain text may well name a tag, as in "the <div> is fine", but seldom closes one.
_IS_HTML = re.compile(r"</[a-z][a-z0-9]{0,9}>|<br ?/?>|<(?:p|div|img|font|body) \w+=", re.I)
_OPENS_AS_HTML = re.compile(r"\s*+<(?:!doctype|html|head|body|meta|style|div|p)\b", re.I)
_UNSEEN = re.compile(
    r"<(script|style)\b.*?(</\1>|\Z)|<head\b.*?(</head>|(?=<body)|\Z)|<!--.*?(-->|\Z)",
    re.IGNORECASE | re.DOTALL,
)
# Gmail's `gmail_quote` is not here: it also wraps answers that stand between quotations.
_HISTORY = re.compile(
    r"""<div[^<>]{0,200}(?:yahoo_quoted|divRplyFwdMsg|appendonsend|name=["']?quote\b)"""
)
_SIGNATURE = re.compile(r"<(?:div|pre)[^<>]{0,200}(?:gmail_signature|moz-signature)[^<>]{0,200}>")
_QUOTATION = re.compile(r"<(/?)blockquote\b[^<>]*+>", re.IGNORECASE)
_LINE_BREAK = re.compile(r"<(?:br|/?p|/?div|/tr|/li|/h[1-6]|hr)\b[^<>]*+>", re.IGNORECASE)
_TAG = re.compile(r"<[/!?]?[a-zA-Z][^<>]*+>")
# No character has such a number, and `int` raises at a few thousand digits.
_OVERLONG_REFERENCE = re.compile(r"&#[0-9]{12,}+;?")
_CHAT_MENTION = re.compile(r"<(?:[@#][A-Z0-9]{2,20}|![a-z]{4,9}(?:\^\w{1,20})?)(?:\|[^<>]{0,99})?>")
_CHAT_LENGTH = 500  # so that long mail is not searched for emoji
_EMOJI_CODE = re.compile(r":(?<![^\s:]:)[a-z+][a-z0-9_+-]{1,40}+:(?![^\s:.,!?])")


def without_markup(text: str, *, message: bool) -> str:
    """The words of a text that may or may not be HTML.

    >>> without_markup("the <script> tag", message=True)
    'the <script> tag'
    >>> without_markup("<@U02AB> R&amp;D :tada:", message=True).split()
    ['R&D']
    """
    if "<" in text and (_IS_HTML.search(text) or _OPENS_AS_HTML.match(text)):
        return html_text(text, message=message)
    if message and "<" in text:
        text = _CHAT_MENTION.sub(" ", text)
    if message and (text.find(" :", 0, _CHAT_LENGTH) >= 0 or text[:1] == ":"):
        text = _EMOJI_CODE.sub(" ", text)
    return unescaped(text)


def html_text(page: str, *, message: bool) -> str:
    """Drop tags, scripts and styles, and from a message what its markup shows to be quoted.

    >>> html_text("<b>R&amp;D</b><blockquote>old</blockquote>", message=True).split()
    ['R&D', '>']
    """
    is_page = _OPENS_AS_HTML.match(page)

    def unseen(match: re.Match[str]) -> str:
        """A page that was cut short ends within its script. Other text only names the tag."""
        return " " if is_page or any(match.groups()[1:]) or match.end() < len(page) else match[0]

    text = _UNSEEN.sub(unseen, page)
    if message:
        text = _SIGNATURE.sub("\n-- \n", _HISTORY.split(text, maxsplit=1)[0])
        text = _without_quotations(text)
    return unescaped(_TAG.sub(" ", _LINE_BREAK.sub("\n", text)))


def unescaped(text: str) -> str:
    """
    >>> unescaped("R&amp;D&#" + "9" * 5000 + ";")
    'R&D '
    """
    if "&" in text and ";" in text:
        return html.unescape(_OVERLONG_REFERENCE.sub(" ", text))
    return text


def _without_quotations(text: str) -> str:
    """Leave an empty quoted line for each quotation, as plain mail would have it."""
    first, *parts = _QUOTATION.split(text)
    kept, depth = [first], 0
    for closing, following in zip(parts[::2], parts[1::2], strict=True):
        depth = max(depth + (-1 if closing else 1), 0)
        if not depth:
            kept.append(following)
    return "\n>\n".join(kept)
