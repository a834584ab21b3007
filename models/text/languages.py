"""The languages that Snowball stems, and the function words that give each away."""

from collections.abc import Sequence
from functools import cache

from Stemmer import Stemmer

from tiecast.models.text.stop_words import word_list

# "" is English, or no telling: each word is then stemmed by its script.
LANGUAGES = ("", *sorted(word_list("languages")))
_SCRIPTS = (
    ("\u0370", "\u03ff", "greek"),
    ("\u0400", "\u04ff", "russian"),
    ("\u0530", "\u058f", "armenian"),
    ("\u0600", "\u06ff", "arabic"),
    ("\u0900", "\u097f", "hindi"),
    ("\u0b80", "\u0bff", "tamil"),
)


@cache
def function_words() -> dict[str, int]:
    """For each word, a bit for every one of LANGUAGES in which it is a stop word."""
    from stop_words import AVAILABLE_LANGUAGES, get_stop_words

    bits: dict[str, int] = {}
    for number, language in enumerate(LANGUAGES[1:], 1):
        is_known = language in AVAILABLE_LANGUAGES
        for word in get_stop_words(language) if is_known else word_list("function_words", language):
            bits[word] = bits.get(word, 0) | 1 << number
    return bits


def stems_of(words: Sequence[str], language: str = "") -> list[str]:
    """Snowball's stems. A phrase is stemmed word by word, and an identifier not at all.

    >>> stems_of(["pipelines", "трубопроводы", "管道", "shadow stacks", "io_uring"])
    ['pipelin', 'трубопровод', '管道', 'shadow stack', 'io_uring']
    >>> stems_of(["ventilen", "ventils"], "german")
    ['ventil', 'ventil']
    """
    stemmer = cache(lambda name: Stemmer(name, 0).stemWord)
    usual = stemmer(language or "english")

    def stem(word: str) -> str:
        if " " in word:
            return " ".join(map(stem, word.split()))
        if "_" in word:
            return word
        if language or word.isascii():
            return usual(word) or word
        name = next((name for low, high, name in _SCRIPTS if low <= word[0] <= high), "english")
        return stemmer(name)(word) or word

    return list(map(stem, words))
