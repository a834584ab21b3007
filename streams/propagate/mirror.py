"""The ties and everyone's own interests, copied from the store and kept up to date. Read-only."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from tiecast.models.arrays import NOBODY, Array, Index, Indices, Mask, grown
from tiecast.models.model import Model
from tiecast.models.propagation.frontier import Frontier
from tiecast.models.propagation.graph import set_sent
from tiecast.models.propagation.methods import both_ways, method_named, passed_on
from tiecast.models.propagation.propagation import Own, Propagation
from tiecast.models.propagation.rows import Rows
from tiecast.models.propagation.transition_matrix import Shifts, TransitionMatrix
from tiecast.models.propagation.weights import ChannelWeights
from tiecast.models.quality.observations import mailed_shares
from tiecast.state.changelog import Changes
from tiecast.state.declarations import read_declarations
from tiecast.state.keywords.shown import read_people_with_keywords, read_profile_keywords
from tiecast.state.network import read_sent_matrix
from tiecast.state.own import read_own
from tiecast.state.people import WRITERS, read_people, slices
from tiecast.state.posts import read_posts_of
from tiecast.state.redis.store import Store
from tiecast.state.tags.topics import Tags, read_person_topics
from tiecast.state.ties import read_sent
from tiecast.streams.propagate.consent import Consent

# Applies a reader to some people, in one go or in parts; see `Follower.without_failures`.
Guard = Callable[[Callable[[Sequence[str]], Any], Sequence[str]], list[Any]]

_TAG_WEIGHTS = ChannelWeights(half_evidence=0)
_NO_SHIFTS = Shifts(NOBODY, NOBODY, NOBODY, np.zeros(0))
_NO_ROWS = Frontier(NOBODY, np.zeros((0, 2)))
_PEOPLE_AT_ONCE = 2_000


class Update(NamedTuple):
    tied: Indices  # whose ties changed
    touched: Indices  # whose own interests, or existence, may have changed
    near: Array  # who acted, and their contacts, with repeats
    channels: list[tuple[Shifts, Frontier]]  # what changed in each one's Q and S


class Mirror:
    """`topics`, `terms` (declared) and `tags` (tag topics) are three channels over one graph.

    What a person has hidden is not in their own rows. Arrays have spare rows beyond `people`, so
    that a newcomer seldom costs a copy.
    """

    def __init__(
        self, store: Store, model: Model, today: int, guard: Guard = lambda read, some: [read(some)]
    ) -> None:
        self._store, self._today, self._guard = store, today, guard
        self._topics = model.topics.size if model.topics else 0
        self.consent = Consent(store, model)
        self.people = Index(read_people(store))
        self.term_names: Index[str] = Index()
        self.tag_names: Index[Tags] = Index()
        self._spreads = np.zeros(0, bool)  # of each declared term
        groups = [read_people(store, *some) for some in (WRITERS, ["declared"], ["bookmark"])]
        members = [self.people.number(group) for group in groups]
        self.people.number([*self.consent.choices, *read_people_with_keywords(store)])
        sent, size = read_sent_matrix(store, self.people.names, today), _with_room(len(self.people))
        sent.resize(size, size)
        counts = both_ways(sent)
        self.counts = Rows(counts)
        self.exists, self._declared = np.zeros(size, bool), np.zeros(size, bool)
        self.documents = np.zeros(size)  # how many each person wrote

        all_weights = model.weights.topics, model.weights.terms, _TAG_WEIGHTS
        methods = [method_named(store.settings.method, weights) for weights in all_weights]
        self._standing = methods[0].standing(counts)
        self._readers = self._read_topics, self._read_terms, self._read_tags
        owns = [
            self._read(read, rows, rows, size)
            for read, rows in zip(self._readers, members, strict=True)
        ]
        # Channels share a matrix where they can. One that carries nothing, as on a store of mail
        # alone, is left behind, and `_behind` says whose ties it lacks.
        self._matrices: dict[Hashable, TransitionMatrix] = {}
        self._behind: dict[Hashable, Mask] = {}
        in_use = {
            m.transition_rule for m, own in zip(methods, owns, strict=True) if own.vectors.shape[1]
        }
        no_ties = sparse.csr_array(counts.shape, dtype=counts.dtype)
        for rule, method in {one.transition_rule: one for one in methods}.items():
            self._matrices[rule] = TransitionMatrix(method, counts if rule in in_use else no_ties)
            self._behind[rule] = (self.counts.sizes() > 0) & (rule not in in_use)
        self.channels = [
            Propagation(method, self._matrices[method.transition_rule], own)
            for method, own in zip(methods, owns, strict=True)
        ]
        self.topics, self.terms, self.tags = self.channels
        self._check_existence(np.arange(len(self.people)))

    def absorb(self, changes: Changes) -> Update:
        """Reread what the changes name."""
        gone = [one for one in changes.forgotten if one in self.people.index]
        ties = list(dict.fromkeys(changes.ties + self._ties_of(gone))) if gone else changes.ties
        senders, recipients = (self.people.number([pair[end] for pair in ties]) for end in (0, 1))
        self.consent.reread(in_all_channels := changes.preferences + gone)
        members = [
            np.unique(self.people.number(group + in_all_channels))
            for group in (changes.own, changes.declarations, changes.tagged)
        ]
        posters = self.people.number([user for user, _ in changes.posts])
        with_keywords = self.people.number(list(filter(None, changes.keywords)))
        self._make_room()

        tied, reread = NOBODY, members.copy()
        if ties:
            sent = np.array(read_sent(self._store, ties, self._today), np.float64)
            tied, counts = set_sent(self.counts, senders, recipients, sent)
            before, self._standing[tied] = self._standing[tied], self.topics.method.standing(counts)
            has_moved = (before != self._standing[tied]) & (self.documents[tied] > 0)
            reread[0] = np.union1d(members[0], tied[has_moved])

        observations = []
        for channel, read, rows in zip(self.channels, self._readers, reread, strict=True):
            observed = _NO_ROWS
            if len(rows):
                own = self._read(read, rows, np.arange(len(rows)), len(rows))
                channel.grow(len(self.counts), own.vectors.shape[1])
                observed = channel.observe(rows, own)
            observations.append(observed)
        shifts, retied = self._update_matrices(tied)
        channels = [
            (shifts.get(channel.method.transition_rule, _NO_SHIFTS), observed)
            for channel, observed in zip(self.channels, observations, strict=True)
        ]

        concerned = np.unique(np.concatenate((tied, posters, with_keywords, *members)))
        existed = self.exists[concerned]
        self._check_existence(concerned)
        came_or_went = concerned[existed != self.exists[concerned]]
        actors = np.unique(np.concatenate((senders, *members)))
        near = np.concatenate((actors, self.counts.columns[self.counts.slots(actors)[0]]))
        return Update(retied, np.concatenate((came_or_went, *members)), near, channels)

    def _update_matrices(self, tied: Indices) -> tuple[dict[Hashable, Shifts], Indices]:
        """Returns what changed in each matrix that is in use, and whose ties that concerns."""
        in_use = {one.method.transition_rule for one in self.channels if len(one.popular)}
        shifts, concerned = {}, tied
        for rule, matrix in self._matrices.items():
            behind = self._behind[rule] = grown(self._behind[rule], len(self.counts))
            behind[tied] = True
            if rule in in_use and len(people := np.flatnonzero(behind)):
                shifts[rule], behind[:] = matrix.replace(people, self.counts.take(people)), False
                concerned = np.union1d(concerned, people)
        return shifts, concerned

    def _ties_of(self, people: list[str]) -> list[tuple[str, str]]:
        ties = self.counts.take(self.people.find(people)).tocoo()
        pairs = list(
            zip([people[row] for row in ties.row], self.people.named(ties.col), strict=True)
        )
        return pairs + [(other, one) for one, other in pairs]

    def _read(
        self, read: Callable[[Sequence[str]], Own], people: Indices, rows: Indices, size: int
    ) -> Own:
        """The people's own interests, in `rows` of `size`. One that cannot be read stays empty."""
        parts: list[tuple[Sequence[str], Own]] = []
        for some in slices(self.people.named(people), _PEOPLE_AT_ONCE):
            parts += self._guard(lambda some: (some, read(some)), some)
        parts.append(([], read([])))
        found = self.people.find([name for some, _ in parts for name in some])
        rows, owns = rows[np.isin(people, found)], [own for _, own in parts]
        evidence = np.zeros(size)
        evidence[rows] = np.concatenate([own.evidence for own in owns])
        vectors = _placed([own.vectors for own in owns], rows, size)
        passed = [own.passed for own in owns if own.passed is not None]
        return Own(vectors, evidence, _placed(passed, rows, size) if passed else None)

    def _read_topics(self, people: Sequence[str]) -> Own:
        own, numbers = (
            read_own(self._store, people, self._topics, self._today),
            self.people.find(people),
        )
        vectors, words = own.vectors(), own.words()
        if not ((vectors.data >= 0).all() and (words >= 0).all()):
            raise ValueError("a sum of topic weights is negative")
        for row, person in self.consent.among(people):
            entries = slice(*vectors.indptr[row : row + 2])
            vectors.data[entries] *= ~np.isin(
                vectors.indices[entries], self.consent.hidden_topics(person)
            )
        vectors.eliminate_zeros()
        self.documents[numbers] = own.documents.sum(axis=1)
        return Own(vectors, words, passed_on(vectors, mailed_shares(own), self._standing[numbers]))

    def _read_terms(self, people: Sequence[str]) -> Own:
        said = read_declarations(self._store, people)
        self._declared[self.people.find(people)] = [bool(s.role or s.interests) for s in said]
        terms: list[Sequence[str]] = [one.interests for one in said]
        for row, person in self.consent.among(people):
            terms[row] = [term for term in terms[row] if not self.consent.hides(person, term)]
        vectors = self.term_names.rows(terms)
        if new := self.term_names.names[len(self._spreads) :]:
            self._spreads = np.append(
                self._spreads, [not self.consent.is_sensitive(t) for t in new]
            )
        passed = vectors.copy()
        passed.data *= self._spreads[passed.indices]
        passed.eliminate_zeros()
        return Own(vectors, np.diff(vectors.indptr).astype(np.float64), passed)

    def _read_tags(self, people: Sequence[str]) -> Own:
        heads = read_person_topics(self._store, people)
        for row, person in self.consent.among(people):
            heads[row] = [
                one for one in heads[row] if not self.consent.hides(person, " ".join(one[0]))
            ]
        vectors = self.tag_names.rows([[tags for tags, _ in head] for head in heads])
        vectors.data[:] = [posts for head in heads for _, posts in head]
        totals = vectors.sum(axis=1)
        vectors.data /= np.repeat(totals, np.diff(vectors.indptr))
        return Own(vectors, totals)

    def _check_existence(self, people: Indices) -> None:
        """It takes a tie, content, a post, a keyword, a declaration or a preference to exist."""
        tied = self.counts.sizes(people) > 0
        self.exists[people] = tied | (self.documents[people] > 0) | self._declared[people]
        for some in slices(self.people.named(people[~self.exists[people]]), _PEOPLE_AT_ONCE):
            self._guard(self._check_the_rest, some)

    def _check_the_rest(self, people: Sequence[str]) -> None:
        posts, keywords = (
            read_posts_of(self._store, people),
            read_profile_keywords(self._store, people),
        )
        choices = map(self.consent.choices.__contains__, people)
        self.exists[self.people.find(people)] = list(
            map(any, zip(posts, keywords, choices, strict=True))
        )

    def _make_room(self) -> None:
        if len(self.people) > len(self.counts):
            size = _with_room(len(self.people))
            self.counts.grow(size, size)
            for channel in self.channels:
                channel.grow(size, len(channel.popular))
            self.exists, self.documents = grown(self.exists, size), grown(self.documents, size)
            self._declared = grown(self._declared, size)
            nobody = self.topics.method.standing(sparse.csr_array((1, 1), dtype=complex))
            self._standing = grown(self._standing, size, nobody[0])


def concerns_vectors(changes: Changes) -> bool:
    """Whether anyone's vectors or existence may have changed, other than by being forgotten."""
    kinds = changes.ties, changes.own, changes.declarations, changes.tagged, changes.posts
    return any(kinds) or bool(changes.preferences)


def _with_room(people: int) -> int:
    return people + people // 50 + 8


def _placed(parts: list[sparse.csr_array], rows: Indices, size: int) -> sparse.csr_array:
    """Stack the parts, the last of which is the widest, and move their rows to `rows`."""
    for part in parts:
        part.resize(part.shape[0], parts[-1].shape[1])
    placed = Rows(sparse.csr_array((size, parts[-1].shape[1])))
    placed.put(rows, sparse.vstack(parts, format="csr"))
    return placed.matrix()
