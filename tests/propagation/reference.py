"""Profiles from scratch, written to be read: dictionaries, every path, and dense matrices."""

import math
from collections import Counter, defaultdict

import numpy as np


def paper_influence(people, sent):
    counts = defaultdict(Counter)
    for (u, v), count in sent.items():
        counts[u][v] += count
        counts[v][u] += count

    def strength(u, v):
        return math.log(max(counts[u][v], 10)) / math.log(max(*counts[u].values(), 10))

    influence = np.zeros((len(people), len(people)))
    for giver in people:
        paths = [([giver], 0.0)]
        for _ in range(3):
            paths = [
                ([*path, v], distance + 1 / strength(path[-1], v))
                for path, distance in paths
                for v in counts[path[-1]]
                if v not in path
            ]
            for path, distance in paths:
                cell = people.index(path[-1]), people.index(giver)
                influence[cell] = max(influence[cell], math.exp(-distance))
    return influence


def paper(people, sent, own, evidence, weights):
    return normalised(paper_influence(people, sent) @ own)


def diffusion(people, sent, own, evidence, weights, mailed):
    x = np.array([[sent.get((u, v), 0) for v in people] for u in people], float)
    x = x.reshape(len(people), len(people))
    w = np.log1p(x + x.T) + weights.mutual * np.log1p(np.minimum(x, x.T))
    d = np.maximum(w.sum(axis=1), math.log(2))
    q = w / np.outer(d**weights.taker_exponent, d**weights.giver_exponent)
    standing = np.clip((x > 0).sum(axis=0) / np.maximum((x > 0).sum(axis=1) / 10, 1), 0.01, 1)
    own = own * (1 - mailed * (1 - standing))[:, None]
    observed = normalised(own / (1 + weights.saturation * own)) * own.sum(axis=1, keepdims=True)
    observed *= (evidence / np.maximum(evidence + weights.half_evidence, 1e-300))[:, None]
    popular = normalised(observed.sum(axis=0, keepdims=True))[0]

    inferred = np.zeros(own.shape)
    for person in range(len(people)):
        band = [one for one in weights.bands if one.contacts <= np.count_nonzero(w[person])][-1]
        row = np.dot(band.steps, [q[person], q[person] @ q, q[person] @ q @ q])
        row[person] = 0
        if (z := row @ observed).any():
            inferred[person] = (z + band.prior * popular) ** weights.sharpness
    return normalised(inferred), popular


def infer(method, people, sent, own, evidence, weights, mailed=0):
    """Everyone's inferred vector, and the popular one."""
    if method == "diffusion":
        return diffusion(people, sent, own, evidence, weights, mailed)
    return paper(people, sent, own, evidence, weights), normalised(own.sum(axis=0)[None])[0]


def normalised(rows):
    totals = rows.sum(axis=1, keepdims=True)
    return rows / np.where(totals > 0, totals, 1)


def blended(own, words, inferred, popular):
    """A profile's basis and its whole vector."""
    if own.any() and inferred.any():
        share = words / (words + 50)
        return "blended", share * own + (1 - share) * inferred
    if own.any():
        return "own", own
    return ("inferred", inferred) if inferred.any() else ("popular", popular)
