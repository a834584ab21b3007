"""Text in any script, rewritten so that spaces part its words."""

import re
import unicodedata
from functools import cache

_BEYOND_ASCII = re.compile(r"[^\0-\x7f][^\0a-zA-Z]*")
_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003134f"
_HIRAGANA, _KATAKANA = "\u3041-\u309f", "\u30a1-\u30ff"
_SOUTH_EAST_ASIAN = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_UNSPACED = re.compile(f"([{_HAN}]+|[{_SOUTH_EAST_ASIAN}]+)|([{_KATAKANA}]+)|[{_HIRAGANA}]+")
_CHINESE_PARTICLES = re.compile("我们|你们|他们|这个|那个|[的了是吗呢吧我你他她]")
_ONE_HAN = re.compile(f"[{_HAN}]")


def spaced(text: str) -> str:
    """Normalise to NFKC, blank what is no part of a word, and cut up scripts that use no spaces.

    Chinese, Thai and their like become overlapping pairs of characters, which needs no dictionary.
    Japanese keeps its kanji and katakana, and loses the hiragana that inflect them.

    >>> spaced("«Газ» 天然气 ガスの価格").split()
    ['Газ', '天然', '然气', 'ガス', '価格']
    """
    if text.isascii():
        return text
    text = _BEYOND_ASCII.sub(_blanked, unicodedata.normalize("NFKC", text))
    return _UNSPACED.sub(_cut, text)


def is_long_enough(word: str) -> bool:
    return len(word) > 1 or bool(_ONE_HAN.match(word))


def _blanked(run: re.Match[str]) -> str:
    return "".join(map(_in_a_word, run[0]))


@cache
def _in_a_word(character: str) -> str:
    if character in "\u00ad\u200c\u200d" or "\ufe00" <= character <= "\ufe0f":
        return ""  # invisible: a soft hyphen, a joiner or a choice of glyph
    return character if character.isascii() or unicodedata.category(character)[0] in "LM" else " "


def _cut(run: re.Match[str]) -> str:
    if not run[1]:
        return f" {run[2] or ''} "
    pairs = (pair for phrase in _CHINESE_PARTICLES.split(run[1]) for pair in _pairs(phrase))
    return f" {' '.join(pairs)} "


def _pairs(phrase: str) -> list[str]:
    """Neighbouring characters, each with its vowel and tone marks."""
    starts = [at for at, mark in enumerate(phrase) if unicodedata.category(mark)[0] != "M"]
    ends = [*starts[2:], len(phrase)]
    return [phrase[start:end] for start, end in zip(starts, ends, strict=False)]
