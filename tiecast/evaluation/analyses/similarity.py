"""Figure 10: whether the URLs of one topic are more alike than those of two."""

import numpy as np
from scipy import sparse

from tiecast.evaluation.analyses.bookmarks import Bookmarks
from tiecast.evaluation.analyses.curves import Result, bin_means, points
from tiecast.evaluation.analyses.vectors import row_sizes
from tiecast.evaluation.studies.skipping import require
from tiecast.models.arrays import Array

_TOPICS = 500
_TAGS = 5.5  # the slides take topics of five or six tags


def topic_similarity(bookmarks: Bookmarks, vectors: sparse.csr_array, min_urls: int) -> Result:
    """Mean cosines between distinct URLs, over every pair of the chosen topics.

    `vectors` has a row of length 1, or an empty one, for each URL.
    """
    large = np.flatnonzero(bookmarks.topic_urls >= min_urls)
    lacking = f"fewer than two topics have {min_urls} URLs to compare"
    require(len(large) > 1, lacking)
    misfit = abs(row_sizes(bookmarks.topics)[large] - _TAGS)
    chosen = large[np.lexsort((bookmarks.topic_order[large], misfit))[:_TOPICS]]
    described = np.flatnonzero(row_sizes(vectors))
    clusters, vectors = bookmarks.url_clusters(chosen)[:, described], vectors[described]
    enough = np.flatnonzero(row_sizes(clusters) > 1)
    require(len(enough) > 1, lacking)
    topics, cosines = bookmarks.topics[chosen[enough]], _mean_cosines(clusters[enough], vectors)

    pairs = np.triu_indices(len(enough), 1)
    within, between, shared = (
        cosines.diagonal(),
        cosines[pairs],
        (topics @ topics.T).toarray()[pairs],
    )
    to_others = (cosines.sum(axis=1) - within) / (len(within) - 1)
    counts, pair_counts = np.unique(shared, return_counts=True)
    by_shared = zip(points(counts, bin_means(shared, between)), pair_counts.tolist(), strict=True)
    return {
        "topics": len(enough),
        "mean_tags": float(row_sizes(topics).mean()),
        "within": float(within.mean()),
        "between": float(between.mean()),
        "any_two_urls": _mean_cosines(sparse.csr_array([np.ones(len(described))]), vectors).item(),
        "closer_within_share": float(np.mean(within > to_others)),
        "by_shared_tags": [
            {"shared": count, "pairs": size, "cosine": cosine}
            for (count, cosine), size in by_shared
        ],
    }


def _mean_cosines(clusters: sparse.csr_array, vectors: sparse.csr_array) -> Array:
    """Products of sums give every pair at once. No URL is paired with itself."""
    sums, sizes = clusters @ vectors, clusters.sum(axis=1)
    common = (clusters @ clusters.T).toarray()
    return ((sums @ sums.T).toarray() - common) / (np.outer(sizes, sizes) - common)  # type: ignore[no-any-return]
