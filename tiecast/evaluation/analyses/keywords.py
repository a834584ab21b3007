"""A page's tags against the keywords of its text."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from tiecast.evaluation.analyses.bookmarks import Bookmarks
from tiecast.evaluation.analyses.curves import Result, share_distribution
from tiecast.evaluation.analyses.vectors import row_sizes, strongest, tf_idf
from tiecast.evaluation.studies.skipping import require
from tiecast.models.arrays import Array
from tiecast.models.tags.ranking import name_order

NO_TEXT = "no bookmark has a title, text or terms"
_TOP_KEYWORDS = 10, 20, 40


class Keywords:
    """`counts` is URLs by `words`, without the tags' own words. `of_tag` is tags by `words`."""

    def __init__(
        self, words: Sequence[str], counts: sparse.csr_array, of_tag: sparse.csr_array
    ) -> None:
        self.words = words
        self.counts = counts
        self.of_tag = of_tag.astype(bool).astype(np.int32)
        self.weights = {"tf": counts, "tf_idf": tf_idf(counts)}
        self.pages: Array = np.flatnonzero(row_sizes(counts))
        self.order = np.array(list(map(name_order, words)), np.int64)

    def top(self, weighting: str, count: int, urls: Array) -> sparse.csr_array:
        return strongest(self.weights[weighting][urls], count, self.order)


def vocabulary_coverage(bookmarks: Bookmarks, keywords: Keywords) -> Result:
    """The share of a page's top keywords that no tag holds, and that its own tags do not."""
    pages = keywords.pages
    require(len(pages), NO_TEXT)
    in_any_tag = keywords.of_tag.sum(axis=0) > 0
    in_own_tags = (bookmarks.tags_by_url[pages] @ keywords.of_tag).astype(bool)
    rows = []
    for weighting in keywords.weights:
        for count in _TOP_KEYWORDS:
            top = keywords.top(weighting, count, pages)
            sizes = row_sizes(top)
            if (some := sizes > 0).any():
                missed = 1 - (top @ in_any_tag)[some] / sizes[some]
                own = (top * in_own_tags).sum(axis=1)[some] / sizes[some]
                rows.append(
                    {
                        "weighting": weighting,
                        "top": count,
                        "missed_by_all_tags": share_distribution(missed),
                        "missed_by_own_tags": float(1 - own.mean()),
                    }
                )
    return {"pages": len(pages), "keywords": rows, "example": _example(bookmarks, keywords)}


def tag_match(bookmarks: Bookmarks, keywords: Keywords) -> Result:
    """The slides' e(T, U): the weight of a URL's tags that are in its text, over that of all.

    A tag weighs its number of posts. One of several words matches if the text has them all.
    """
    pages = keywords.pages
    require(len(pages), NO_TEXT)
    rows, tags = bookmarks.tags_by_url[pages].nonzero()
    words = keywords.of_tag[tags].tocoo()
    found = keywords.counts[pages[rows[words.row]], words.col] > 0 if words.nnz else words.data
    needed = row_sizes(keywords.of_tag)[tags]
    matches = (np.bincount(words.row, found, len(tags)) == needed) & (needed > 0)
    weights = bookmarks.tag_counts[tags]
    ratios = np.bincount(rows, weights * matches) / np.bincount(rows, weights)
    return {"pages": len(pages), "median": float(np.median(ratios)), **share_distribution(ratios)}


def _example(bookmarks: Bookmarks, keywords: Keywords) -> Result:
    """The page with the most posts and, among those, the median number of tags."""
    saves = np.bincount(bookmarks.urls)[keywords.pages]
    pages = keywords.pages[saves == saves.max()]
    page = pages[row_sizes(bookmarks.tags_by_url)[pages].argsort(kind="stable")[len(pages) // 2]]

    def best(weights: sparse.csr_array, order: Array, names: Sequence[str]) -> list[str]:
        row = weights[[page]]
        ranked = row.indices[np.lexsort((order[row.indices], -row.data))]
        return [names[column] for column in ranked[: _TOP_KEYWORDS[0]]]

    tags = bookmarks.tag_names
    return {
        "url": bookmarks.url_names.names[page],
        **{
            name: best(one, keywords.order, keywords.words)
            for name, one in keywords.weights.items()
        },
        "tags": best(bookmarks.tags_by_url, tags.order, tags.names),
    }
