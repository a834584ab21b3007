"""Text in any script, rewritten so that spaces part its words."""

import re
import unicodedata
from functools import cache

from tiecast.models.text.nouns import is_japanese_compound, japanese_nouns, korean_nouns

_BEYOND_ASCII = re.compile(r"[^\0-\x7f][^\0a-zA-Z]*")
_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003134f"
_KANA, _HANGUL = "\u3041-\u30ff", "\uac00-\ud7a3"
_SOUTH_EAST_ASIAN = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_TO_CUT = re.compile(
    f"(?P<han>[{_HAN}{_KANA}]+)|(?P<korean>[{_HANGUL}][{_HANGUL} ]*)|[{_SOUTH_EAST_ASIAN}]+"
)
_ANY_KANA = re.compile(f"[{_KANA}]")
_CHINESE_PARTICLES = re.compile("我们|你们|他们|这个|那个|[的了是吗呢吧我你他她]")
_WHOLE_WORD = re.compile(f"[{_HAN}{_HANGUL}]")
# Normalising sorts each run of combining marks in quadratic time. No language has runs this long.
_MARK = r"(?:[^\w\0-\x7f]|[\uff9e\uff9f])"
_LONG_RUN_OF_MARKS = re.compile(f"({_MARK}{{30}}){_MARK}++")


def spaced(text: str) -> str:
    """Normalise to NFKC, blank what is no part of a word, and cut up scripts that use no spaces.

    Chinese, Thai and their like become overlapping pairs of characters, which needs no dictionary.
    Of Japanese and Korean, the nouns are kept.

    >>> spaced("«Газ» 天然气 ガスの価格").split()
    ['Газ', '天然', '然气', 'ガス', '価格']
    """
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", _LONG_RUN_OF_MARKS.sub(r"\1 ", text))
    return _TO_CUT.sub(_cut, _BEYOND_ASCII.sub(_blanked, text))


def is_long_enough(word: str) -> bool:
    return word[0].isalpha() and (len(word) > 1 or bool(_WHOLE_WORD.match(word)))


def _blanked(run: re.Match[str]) -> str:
    return "".join(map(_in_a_word, run[0]))


@cache
def _in_a_word(character: str) -> str:
    if character in "\u00ad\u200c\u200d" or "\ufe00" <= character <= "\ufe0f":
        return ""  # invisible: a soft hyphen, a joiner or a choice of glyph
    return character if character.isascii() or unicodedata.category(character)[0] in "LM" else "\n"


def _cut(run: re.Match[str]) -> str:
    """Words that may form a phrase are parted by a space, and others by a line break."""
    text = run[0]
    if run["korean"]:
        return "\n".join(["", *korean_nouns(text), ""])
    if run["han"] and (_ANY_KANA.search(text) or is_japanese_compound(text)):
        return "\n".join(["", *japanese_nouns(text), ""])
    pairs = (pair for phrase in _CHINESE_PARTICLES.split(text) for pair in _pairs(phrase))
    return "\n".join(["", *pairs, ""])


def _pairs(phrase: str) -> list[str]:
    """Neighbouring characters, each with its vowel and tone marks."""
    starts = [at for at, mark in enumerate(phrase) if unicodedata.category(mark)[0] != "M"]
    ends = [*starts[2:], len(phrase)]
    return [phrase[start:end] for start, end in zip(starts, ends, strict=False)]
