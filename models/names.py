"""The one spelling of a person, a tag and a declared term."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache


@lru_cache(1 << 18)
def normalise_person(name: str) -> str:
    """Trim, lower-case and drop a display name.

    >>> normalise_person(" Ann Lee <Ann@X.org> ")
    'ann@x.org'
    """
    name = name.strip().lower()
    if name.endswith(">") and "<" in name:
        return name[name.rindex("<") + 1 : -1].strip()
    return name


@lru_cache(1 << 16)
def normalise_label(label: str) -> str:
    """Trim, lower-case and compose a tag or a declared term.

    >>> normalise_label(" C++ ")
    'c++'
    """
    return unicodedata.normalize("NFC", label.strip().lower())


def normalise_labels(labels: Iterable[str]) -> tuple[str, ...]:
    """The distinct, non-empty labels in order.

    >>> normalise_labels(["Law", "gas", " law", ""])
    ('gas', 'law')
    """
    return tuple(sorted(set(filter(None, map(normalise_label, labels)))))


def name_parts(name: str) -> list[str]:
    """The distinct words of a display name or an address, without case or accents.

    >>> name_parts("Zoë O'Neil <zoe.oneil@x.org>")
    ['zoe', 'o', 'neil', 'oneil', 'x', 'org']
    """
    if not name.isascii():
        letters = unicodedata.normalize("NFKD", name)
        name = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return list(dict.fromkeys(re.findall(r"[^\W_]+", name.casefold())))
