"""Which terms name a sensitive subject, and which are shaped like a credential."""

import re
import tomllib
from collections.abc import Collection, Iterable
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Literal

from tiecast.models.names import normalise_label

Group = Literal[
    "health",
    "sex",
    "religion",
    "politics",
    "unions",
    "family",
    "legal",
    "job-search",
    "credentials",
]

_WORD = re.compile(r"[^\W_]+")
_ISSUED_TOKEN = re.compile(
    r"(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|[sr]k[_-](?:live|test|proj)[_-])[\w.-]{12,}"
    r"|akia[a-z\d]{16}\b|aiza[\w-]{35}|eyj[\w.-]{16,}",
    re.ASCII | re.IGNORECASE,
)
# Letters and digits that change places three times (tr0ub4dor), or a long run with no vowel.
_RANDOM = re.compile(
    r"(?=[a-z\d]{8})[a-z\d]*?(?:[a-z]\d+[a-z]+\d|\d[a-z]+\d+[a-z])"
    r"|(?=[a-z]{16})[a-z]*?[b-df-hj-np-tv-xz]{9}"
)


def is_issued_token(text: str) -> bool:
    """Whether it starts as the access tokens of well-known services, and JSON Web Tokens, do."""
    return _ISSUED_TOKEN.match(text) is not None


def is_credential_shaped(word: str) -> bool:
    """
    >>> [is_credential_shaped(one) for one in ("tr0ub4dor", "ghp_abcdefghijklmnop")]
    [True, True]
    >>> [is_credential_shaped(one) for one in ("x86_64", "sha256sum", "k8s", "angstschweiss")]
    [False, False, False, False]
    """
    return len(word) >= (16 if word.isalpha() else 8) and (
        is_issued_token(word) or any(map(_RANDOM.match, _WORD.findall(word)))
    )


class TermList:
    """Words, beginnings of words (`oncolog*`), and phrases as the pairs of words in them."""

    def __init__(self, terms: Iterable[str]) -> None:
        self.pairs: set[tuple[str, str]] = set()
        self._words: set[str] = set()
        beginnings = []
        for term in map(normalise_label, terms):
            words = _WORD.findall(term)
            if len(words) > 1:
                self.pairs.update(pairwise(words))
            elif term.endswith("*"):
                beginnings += words
            else:
                self._words.update(words)
        # Looking up a word's first letters spares trying every beginning.
        self._start = min(map(len, beginnings), default=0)
        self._beginnings: dict[str, tuple[str, ...]] = {}
        for one in beginnings:
            self._beginnings[one[: self._start]] = (
                *self._beginnings.get(one[: self._start], ()),
                one,
            )

    def matches(self, text: str) -> bool:
        if text.isalpha():
            return self._has(text)
        return any(map(self._has, _WORD.findall(text))) or self.has_phrase(text)

    def _has(self, word: str) -> bool:
        return word in self._words or word.startswith(self._beginnings.get(word[: self._start], ()))

    def has_phrase(self, text: str) -> bool:
        return not self.pairs.isdisjoint(pairwise(_WORD.findall(text)))


class SensitiveTerms:
    """The shipped list, less the `allowed` groups, and with an operator's `extra` terms.

    >>> terms = SensitiveTerms(extra=["project falcon"], allowed=["religion"])
    >>> [terms.is_sensitive(one) for one in ("Type 2 Diabetes", "job search", "Project Falcon")]
    [True, True, True]
    >>> [terms.is_sensitive(one) for one in ("synagogue", "search", "health check", "union")]
    [False, False, False, False]
    """

    def __init__(self, extra: Collection[str] = (), allowed: Collection[str] = ()) -> None:
        groups = [lists for name, lists in shipped_groups().items() if name not in allowed]
        telling = [term for lists in groups for term in lists["telling"].split()]
        self.telling = TermList([*telling, *extra])
        self.doubtful = TermList(term for lists in groups for term in lists["doubtful"].split())

    def is_sensitive(self, term: str) -> bool:
        """For a word, a phrase, a tag or a declared interest."""
        term = term.lower()
        return (
            self.telling.matches(term) or self.doubtful.matches(term) or is_credential_shaped(term)
        )


@cache
def shipped_groups() -> dict[str, dict[str, str]]:
    return tomllib.loads(files(__package__).joinpath("sensitive.toml").read_text("utf-8"))
