"""Section 4.2: how far what people declare is what they write about."""

import numpy as np
from scipy import sparse

from tiecast.evaluation.studies.gating import Result
from tiecast.evaluation.studies.skipping import require
from tiecast.models.diversity import diverse_top
from tiecast.models.network import Network
from tiecast.models.quality.observations import Observations, sample_of
from tiecast.models.text.lexicon import Document, Lexicon
from tiecast.models.topics.topic_model import TopicModel

_INTERESTS = 20
_KEYWORDS = 20


def measure_overlap(
    network: Network, model: TopicModel, topics: Observations, most_people: int
) -> Result:
    """Declared terms against the keywords of the top 20 topics.

    A term of several words is covered when all of them are keywords.
    """
    people = sample_of(topics.active & (np.diff(network.declared.indptr) > 0), most_people)
    require(len(people), "nobody has both five documents and declared terms")
    bags = Lexicon().read([Document(title=term) for term in network.terms])
    counts = sparse.csr_array(model.vocabulary.count(bags))
    is_known = (counts.sum(axis=1) == bags.sizes) & (bags.sizes > 0)
    term_words = [set(words.tolist()) for words in np.split(counts.indices, counts.indptr[1:-1])]
    keywords = [
        set(model.vocabulary.find([word for word, _ in model.keywords(topic, _KEYWORDS)]).tolist())
        for topic in range(model.size)
    ]

    declared = network.declared[people]
    tops = diverse_top(topics.vectors[people].toarray(), model.similarity, _INTERESTS)
    covered = []
    for top, terms in zip(tops, np.split(declared.indices, declared.indptr[1:-1]), strict=True):
        written = set().union(*(keywords[topic] for topic in top[top >= 0]))
        said = set().union(*(term_words[term] for term in terms))
        found = [is_known[term] and term_words[term] <= written for term in terms]
        covered.append((np.mean(found), len(said & written) / max(len(written), 1)))
    declared_covered, keywords_covered = np.mean(covered, axis=0).tolist()
    return {
        "n": len(people),
        "declared_covered": declared_covered,
        "keywords_covered": keywords_covered,
    }
