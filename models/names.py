"""The one spelling of a person, a tag and a declared term."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache


@lru_cache(1 << 16)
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
