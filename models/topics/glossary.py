"""What training learns about words apart from topics: boilerplate, people's names and phrases."""

from collections.abc import Collection
from functools import cached_property

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tiecast.models.arrays import Floats, Indices, Mask
from tiecast.models.text.bags import CAPITALISED, LIKE_SURNAME, MAYBE_NAME, Bags
from tiecast.models.text.phrases import Phrases
from tiecast.models.text.spellings import NAME_OR_WORD, find_sorted, hashes_of
from tiecast.models.text.stop_words import GIVEN_NAMES_OR_WORDS
from tiecast.models.topics.boilerplate import Boilerplate, Passage
from tiecast.models.topics.vocabulary import Vocabulary

# Shares of the documents that use a word.
_CAPITALS_OF_A_KNOWN_NAME, _CAPITALS_OF_A_NAME, _USES_AS_A_NAME = 0.6, 0.8, 0.2
_SOME_USES_AS_A_NAME = 0.04
_ENOUGH_TO_TELL = 1_000  # documents, in which an ordinary word is bound to be in lower case too

_LEAST_PHRASE_USES = 4
_LEAST_NPMI = 0.3
_LEAST_PAIRED_SHARE = 0.2  # of the documents that have both words
_ONE_WAY = 4  # how many times commoner a phrase is than its reverse
_MOST_PHRASES = 20_000


class Glossary(msgspec.Struct, frozen=True, dict=True):
    passages: list[Passage] = []
    names: list[int] = []  # hashes, in order
    phrases: list[str] = []

    def without_boilerplate(self, bags: Bags) -> Bags:
        return self._boilerplate.removed_from(bags)

    def without_names(self, bags: Bags) -> Bags:
        """Also without "Mark" or "Bill", where a message has it capitalised."""
        spellings = bags.spellings
        is_given_name = (bags.cases >= MAYBE_NAME) & (spellings.kinds[bags.words] == NAME_OR_WORD)
        return bags.without_entries(spellings.among(self._names)[bags.words] | is_given_name)

    def with_phrases(self, bags: Bags) -> Bags:
        return self.matcher.added_to(bags)

    @cached_property
    def matcher(self) -> Phrases:
        return Phrases(self.phrases)

    @cached_property
    def _boilerplate(self) -> Boilerplate:
        return Boilerplate(self.passages)

    @cached_property
    def _names(self) -> NDArray[np.uint64]:
        return np.array(self.names, np.uint64)


def find_names(
    bags: Bags, display_names: Collection[str], addresses: Collection[str] = ()
) -> list[int]:
    """The hashes of the words that name people, given the words of their names and addresses.

    A word is a name if it is seldom in lower case, and is in a header, or often stands where a
    name does: after a given name, or before a surname. So "price" outlasts a Mr Price.
    """
    spellings, size = bags.spellings, len(bags.spellings.words)
    capitals = _share_of_uses(bags, bags.cases >= CAPITALISED)
    shown = np.unique(hashes_of([word for word in display_names if len(word) > 1]))
    in_headers = spellings.among(
        np.union1d(shown, hashes_of([word for word in addresses if len(word) > 1]))
    )
    names = in_headers & (capitals >= _CAPITALS_OF_A_KNOWN_NAME)

    as_name = bags.cases == LIKE_SURNAME
    if not display_names and len(bags) >= _ENOUGH_TO_TELL:
        as_name |= bags.cases == MAYBE_NAME
    firsts, seconds = _capitalised_pairs(bags)
    for _ in range(2):  # the second round finds the other half of each name that the first found
        names |= (capitals >= _CAPITALS_OF_A_NAME) & (
            _share_of_uses(bags, as_name) >= _USES_AS_A_NAME
        )
        is_sure = names & (spellings.kinds[:size] != NAME_OR_WORD)
        as_name[firsts[is_sure[bags.words[seconds]]]] = True
        as_name[seconds[(is_sure & in_headers)[bags.words[firsts]]]] = True

    unseen = np.setdiff1d(shown, spellings.hashes[np.unique(bags.words)])
    hashes: list[int] = np.union1d(spellings.hashes[:size][names], unseen).tolist()
    return hashes


def possible_names(bags: Bags, display_names: Collection[str]) -> frozenset[str]:
    """Words that a label does without, though many name a place or a firm, and stay terms."""
    capitals = _share_of_uses(bags, bags.cases >= CAPITALISED)
    at_times = np.flatnonzero(capitals >= _USES_AS_A_NAME)
    shown = frozenset(bags.spellings.words[word] for word in at_times).intersection(display_names)
    if len(bags) < _ENOUGH_TO_TELL:
        return shown
    is_proper = capitals >= _CAPITALS_OF_A_NAME
    firsts, seconds = _capitalised_pairs(bags)
    both = is_proper[bags.words[firsts]] & is_proper[bags.words[seconds]]
    in_pairs = _share_of_uses(bags, np.concatenate([firsts[both], seconds[both]]))
    as_name = _share_of_uses(bags, bags.cases >= MAYBE_NAME)
    found = is_proper & ((in_pairs >= _USES_AS_A_NAME) | (as_name >= _SOME_USES_AS_A_NAME))
    found |= (capitals >= _CAPITALS_OF_A_KNOWN_NAME) & (as_name >= _USES_AS_A_NAME)
    return shown.union(bags.spellings.words[word] for word in np.flatnonzero(found))


def _share_of_uses(bags: Bags, entries: Mask | Indices) -> Floats:
    """For each spelling, the share of its entries that are among these."""
    size = len(bags.spellings.words)
    uses = np.maximum(np.bincount(bags.words, minlength=size), 1)
    return np.bincount(bags.words[entries], minlength=size) / uses


def _capitalised_pairs(bags: Bags) -> tuple[Indices, Indices]:
    firsts, seconds = bags.pairs
    both = (bags.cases[firsts] >= CAPITALISED) & (bags.cases[seconds] >= CAPITALISED)
    return firsts[both], seconds[both]


def find_phrases(bags: Bags, vocabulary: Vocabulary) -> list[str]:
    """The pairs of terms that gensim scores as phrases, each in its commonest spelling.

    Words of one subject meet often without being a phrase. So a phrase must also keep its order,
    and account for a fair share of the documents that have both of its words.
    """
    terms = len(vocabulary)
    given = sorted(GIVEN_NAMES_OR_WORDS)  # no terms where they are mostly names, as "Mark" is
    given = [name for name, term in zip(given, vocabulary.find(given), strict=True) if term < 0]
    languages = vocabulary.languages and vocabulary.languages + [""] * len(given)
    vocabulary = Vocabulary(vocabulary.words + given, languages)
    columns = vocabulary.columns(bags.spellings).astype(np.int64)
    firsts, seconds = (bags.words[entries].astype(np.int64) for entries in bags.pairs)
    known = (columns[firsts] >= 0) & (columns[seconds] >= 0) & (columns[seconds] < terms)
    spellings, uses = np.unique(firsts[known] << 32 | seconds[known], return_counts=True)
    firsts, seconds = spellings >> 32, spellings & 0xFFFFFFFF
    shape = len(vocabulary), len(vocabulary)
    paired = sparse.csr_array((uses, (columns[firsts], columns[seconds])), shape)
    surplus = paired - _ONE_WAY * paired.T
    candidates = sparse.coo_array(paired.multiply(surplus >= _LEAST_PHRASE_USES))
    if not candidates.nnz:
        return []

    present = sparse.csc_array(vocabulary.count(bags) > 0)
    scored = _collocations(candidates, np.diff(present.indptr))
    left, right, counts = candidates.row[scored], candidates.col[scored], candidates.data[scored]
    documents = np.split(present.indices, present.indptr[1:-1])
    together = [_overlap(documents[a], documents[b]) for a, b in zip(left, right, strict=True)]
    kept = np.flatnonzero(counts >= _LEAST_PAIRED_SHARE * np.array(together))
    kept = kept[np.argsort(-counts[kept], kind="stable")[:_MOST_PHRASES]]

    keys = columns[firsts] << 32 | columns[seconds]
    phrase_of = find_sorted(np.sort(left[kept].astype(np.int64) << 32 | right[kept]), keys)
    words = bags.spellings.words
    ranked = sorted(
        (-uses[at], f"{words[firsts[at]]} {words[seconds[at]]}", phrase_of[at])
        for at in np.flatnonzero(phrase_of >= 0)
    )
    return sorted({phrase: spelled for _, spelled, phrase in reversed(ranked)}.values())


def _collocations(pairs: sparse.coo_array, uses: NDArray[np.integer]) -> list[int]:
    """Which of `pairs` have a high normalised pointwise mutual information (Bouma, 2009)."""
    from gensim.models.phrases import Phrases as Scorer

    # gensim would count running text. There is none, so it is given the counts.
    scorer = Scorer(min_count=_LEAST_PHRASE_USES, threshold=_LEAST_NPMI, scoring="npmi")
    keys = [f"{first}_{second}" for first, second in zip(pairs.row, pairs.col, strict=True)]
    scorer.vocab = {str(term): count for term, count in enumerate(uses.tolist())}
    scorer.vocab.update(zip(keys, pairs.data.tolist(), strict=True))
    scorer.corpus_word_count = int(uses.sum())
    found = scorer.export_phrases()
    return [at for at, key in enumerate(keys) if key in found]


def _overlap(one: NDArray[np.int32], other: NDArray[np.int32]) -> int:
    fewer, more = sorted((one, other), key=len)
    return int((find_sorted(more, fewer) >= 0).sum())
