"""The ties and everyone's own interests, copied from the store and kept up to date. Read-only."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tiecast.models.arrays import NOBODY, Array, Floats, Index, Indices, grown
from tiecast.models.model import Model
from tiecast.models.propagation.frontier import Frontier
from tiecast.models.propagation.graph import set_sent
from tiecast.models.propagation.methods import both_ways, method_named
from tiecast.models.propagation.propagation import Propagation
from tiecast.models.propagation.rows import Rows
from tiecast.models.propagation.transition_matrix import Shifts, TransitionMatrix
from tiecast.models.propagation.weights import ChannelWeights
from tiecast.state.changelog import Changes
from tiecast.state.declarations import read_declarations
from tiecast.state.network import read_sent_matrix
from tiecast.state.own import read_own
from tiecast.state.people import WRITERS, read_people, slices
from tiecast.state.posts import read_posts_of
from tiecast.state.redis.store import Store
from tiecast.state.tags.topics import Tags, read_person_topics
from tiecast.state.ties import read_sent

Own = tuple[sparse.csr_array, Floats]  # vectors, and the evidence behind each

_TAG_WEIGHTS = ChannelWeights(half_evidence=0)
_NO_SHIFTS = Shifts(NOBODY, NOBODY, NOBODY, np.zeros(0))
_NO_ROWS = Frontier(NOBODY, np.zeros((0, 2)))


class Update(NamedTuple):
    tied: Indices  # whose ties changed
    touched: Indices  # whose own interests, or existence, may have changed
    near: Array  # who acted, and their contacts, with repeats
    channels: list[tuple[Shifts, Frontier]]  # what changed in each one's Q and S


def concerns_vectors(changes: Changes) -> bool:
    return any(
        (changes.ties, changes.own, changes.declarations, changes.tagged, changes.posts)
    ) or bool(changes.forgotten or changes.preferences)


class Mirror:
    """`topics`, `terms` (declared) and `tags` (tag topics) are three channels over one graph.

    Arrays have spare rows beyond `people`, so that a newcomer seldom costs a copy.
    """

    def __init__(self, store: Store, model: Model, today: int) -> None:
        self._store, self._today = store, today
        self._topics = model.topics.size if model.topics else 0
        self.people = Index(read_people(store))
        self.term_names: Index[str] = Index()
        self.tag_names: Index[Tags] = Index()
        groups = [read_people(store, *some) for some in (WRITERS, ["declared"], ["bookmark"])]
        members = [self.people.number(group) for group in groups]
        sent, size = read_sent_matrix(store, self.people.names, today), _with_room(len(self.people))
        sent.resize(size, size)
        counts = both_ways(sent)
        self.counts = Rows(counts)
        self.exists, self._declared = np.zeros(size, bool), np.zeros(size, bool)
        self.documents = np.zeros(size)  # how many each person wrote

        self._matrices: dict[Hashable, TransitionMatrix] = {}
        self.channels: list[Propagation] = []
        all_weights = model.weights.topics, model.weights.terms, _TAG_WEIGHTS
        readers = self._read_topics, self._read_terms, self._read_tags
        for weights, read, group, rows in zip(all_weights, readers, groups, members, strict=True):
            method = method_named(store.settings.method, weights)
            if method.transition_rule not in self._matrices:
                self._matrices[method.transition_rule] = TransitionMatrix(method, counts)
            own = _placed([read(some) for some in (*slices(group, 2_000), [])], rows, size)
            self.channels.append(Propagation(method, self._matrices[method.transition_rule], *own))
        self.topics, self.terms, self.tags = self.channels
        self._check_existence(np.arange(len(self.people)))

    def absorb(self, changes: Changes) -> Update:
        """Reread what the changes name."""
        gone = [one for one in changes.forgotten if one in self.people.index]
        ties = list(dict.fromkeys(changes.ties + self._ties_of(gone))) if gone else changes.ties
        senders, recipients = (self.people.number([pair[end] for pair in ties]) for end in (0, 1))
        named = changes.own, changes.declarations, changes.tagged
        groups = [list(dict.fromkeys(group + gone)) for group in named]
        members = [self.people.number(group) for group in groups]
        posters = self.people.number([user for user, _ in changes.posts])
        self._make_room()

        tied, shifts = NOBODY, {}
        if ties:
            sent = np.array(read_sent(self._store, ties, self._today), np.float64)
            tied, counts = set_sent(self.counts, senders, recipients, sent)
            shifts = {rule: one.replace(tied, counts) for rule, one in self._matrices.items()}

        channels = []
        readers = self._read_topics, self._read_terms, self._read_tags
        for channel, read, group, rows in zip(self.channels, readers, groups, members, strict=True):
            observed = _NO_ROWS
            if group:
                vectors, evidence = read(group)
                channel.grow(len(self.counts), vectors.shape[1])
                observed = channel.observe(rows, vectors, evidence)
            channels.append((shifts.get(channel.method.transition_rule, _NO_SHIFTS), observed))

        concerned = np.unique(np.concatenate((tied, posters, *members)))
        existed = self.exists[concerned]
        self._check_existence(concerned)
        came_or_went = concerned[existed != self.exists[concerned]]
        actors = np.unique(np.concatenate((senders, *members)))
        near = np.concatenate((actors, self.counts.columns[self.counts.slots(actors)[0]]))
        return Update(tied, np.concatenate((came_or_went, *members)), near, channels)

    def _ties_of(self, people: list[str]) -> list[tuple[str, str]]:
        ties = self.counts.take(self.people.find(people)).tocoo()
        pairs = list(
            zip([people[row] for row in ties.row], self.people.named(ties.col), strict=True)
        )
        return pairs + [(other, one) for one, other in pairs]

    def _read_topics(self, people: Sequence[str]) -> Own:
        own = read_own(self._store, people, self._topics, self._today)
        self.documents[self.people.number(people)] = own.documents.sum(axis=1)
        return own.vectors(), own.words()

    def _read_terms(self, people: Sequence[str]) -> Own:
        said = read_declarations(self._store, people)
        self._declared[self.people.number(people)] = [bool(s.role or s.interests) for s in said]
        vectors = self.term_names.rows([one.interests for one in said])
        return vectors, np.diff(vectors.indptr).astype(np.float64)

    def _read_tags(self, people: Sequence[str]) -> Own:
        heads = read_person_topics(self._store, people)
        vectors = self.tag_names.rows([[tags for tags, _ in head] for head in heads])
        vectors.data[:] = [posts for head in heads for _, posts in head]
        totals = vectors.sum(axis=1)
        vectors.data /= np.repeat(totals, np.diff(vectors.indptr))
        return vectors, totals

    def _check_existence(self, people: Indices) -> None:
        """A person exists while they have a tie, content, a post or a declaration."""
        tied = self.counts.sizes(people) > 0
        self.exists[people] = tied | (self.documents[people] > 0) | self._declared[people]
        doubtful = people[~self.exists[people]]
        posts = read_posts_of(self._store, [self.people.names[one] for one in doubtful])
        self.exists[doubtful] = list(map(bool, posts))

    def _make_room(self) -> None:
        if len(self.people) > len(self.counts):
            size = _with_room(len(self.people))
            self.counts.grow(size, size)
            for channel in self.channels:
                channel.grow(size, len(channel.popular))
            self.exists, self.documents = grown(self.exists, size), grown(self.documents, size)
            self._declared = grown(self._declared, size)


def _with_room(people: int) -> int:
    return people + people // 50 + 8


def _placed(parts: list[Own], rows: Indices, size: int) -> Own:
    """Stack the parts, the last of which is the widest, and move their rows to `rows`."""
    for vectors, _ in parts:
        vectors.resize(vectors.shape[0], parts[-1][0].shape[1])
    stacked = sparse.vstack([vectors for vectors, _ in parts], format="csr")
    placed = Rows(sparse.csr_array((size, stacked.shape[1])))
    placed.put(rows, stacked)
    evidence = np.zeros(size)
    evidence[rows] = np.concatenate([amounts for _, amounts in parts])
    return placed.matrix(), evidence
