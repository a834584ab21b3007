"""Topics and documents as gensim wants them."""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse


def as_gensim(counts: sparse.csr_array, alpha: float, beta: float, **options: Any) -> Any:
    """An `LdaModel` that has learned terms x topics `counts`."""
    from gensim.models import LdaModel

    terms, topics = counts.shape
    model = LdaModel(
        num_topics=topics,
        id2word=dict.fromkeys(range(terms), ""),
        alpha=np.full(topics, alpha),
        eta=beta,
        random_state=0,
        **options,
    )
    model.state.sstats[:] = counts.T.toarray()
    model.sync_state()
    return model


def as_lists(counts: sparse.csr_array) -> list[list[tuple[int, int]]]:
    """Each row of documents x terms `counts` as (term, count) pairs.

    >>> as_lists(sparse.csr_array([[0, 2], [1, 3]]))
    [[(1, 2)], [(0, 1), (1, 3)]]
    """
    pairs = list(zip(counts.indices.tolist(), counts.data.tolist(), strict=True))
    return [pairs[first:last] for first, last in pairwise(counts.indptr)]
