import numpy as np

from tiecast.models.diversity import diverse_top


def greedy(vector, similarity, count=10):
    """The paper's objective, evaluated in full for every candidate."""

    def worth(topics):
        overlap = similarity[np.ix_(topics, topics)].sum() - len(topics)
        return vector[topics].sum() / count - overlap / count**2

    offered, chosen = [one for one in np.argsort(-vector)[: 2 * count] if vector[one] > 0], []
    while offered and len(chosen) < count:
        chosen.append(max(offered, key=lambda one: worth([*chosen, one])))
        offered.remove(chosen[-1])
    return sorted(chosen, key=lambda one: -vector[one])


def test_the_top_ten_are_the_papers_greedy_choice_among_the_twenty_strongest():
    random = np.random.default_rng(0)
    topics = random.dirichlet(np.full(30, 0.1), 50)
    topics /= np.linalg.norm(topics, axis=1, keepdims=True)
    vectors = random.dirichlet(np.ones(50), 40) * (random.random((40, 50)) < random.random((40, 1)))
    for vector, top in zip(vectors, diverse_top(vectors, topics @ topics.T), strict=True):
        assert list(top[top >= 0]) == greedy(vector, topics @ topics.T)
