"""A trained LDA model: its topics, their keywords, and the weights that it gives a document."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tiecast.models.arrays import Mask
from tiecast.models.text.bags import Bags
from tiecast.models.topics.corpus import without_private_uses
from tiecast.models.topics.edits import Edits, Signature, edited_topics, signature
from tiecast.models.topics.glossary import Glossary
from tiecast.models.topics.inference import SCALE, Inference, infer
from tiecast.models.topics.labels import CANDIDATES, by_relevance, choose_labels
from tiecast.models.topics.vocabulary import Vocabulary

__all__ = ["SCALE", "Inference", "Notes", "TopicModel"]

_TOPICS_PER_TERM = 8
_MOST_SHOWN = 100  # an export's words for each topic
_SIGNATURE = 20


class Notes(msgspec.Struct, frozen=True):
    """What training found beside the counts. An empty list says nothing, as in a format 1 model."""

    glossary: Glossary = msgspec.field(default_factory=Glossary)
    public_only: list[int] = []  # the terms that do not count in a private document
    unlabelled: list[int] = []  # the terms that may be someone's name
    # For each term:
    languages: list[str] = []
    writers: list[int] = []  # how many people it rests on
    # For each topic:
    phrases: list[list[str]] = []  # for its label
    floors: list[float] = []  # the share of a person's interests that it needs to be shown


class TopicModel:
    """Topics as `counts`, terms x topics: how often training gave each term to each topic.

    >>> from tiecast.models.text.lexicon import Document, Lexicon
    >>> model = TopicModel(["gas", "golf", "pipeline"], sparse.csr_array([[6, 0], [0, 5], [2, 0]]))
    >>> model.label(0), model.keywords(0, 20)
    ('gas, pipeline', [('gas', 0.75), ('pipeline', 0.25)])
    >>> bags = Lexicon().read([Document(body="Golf by the gas pipelines")])
    >>> model.infer(bags).weights.toarray() / SCALE
    array([[2., 1.]])
    """

    def __init__(
        self,
        words: Sequence[str],
        counts: sparse.csr_array,
        prior: float = 0.05,
        notes: Notes | None = None,
        edits: Edits | None = None,
    ) -> None:
        self.words = list(words)
        self.counts = sparse.csr_array(counts, dtype=np.float32)
        self.prior = prior  # alpha, the same for every topic
        self.size: int = counts.shape[1]
        self.notes = notes or Notes()
        self.edits = edits or Edits()  # they change what is shown, and never an inference

    def infer(self, bags: Bags, private: Mask | None = None) -> Inference:
        """Each document's topic weights, which add up to its known words, and its fit."""
        bags = self.cleaned(bags)
        counts = self.vocabulary.count(bags)
        if private is not None and self.notes.public_only:
            counts = without_private_uses(counts, private, self.is_public_only)
        return self.infer_counts(counts, bags.sizes)

    def infer_counts(self, counts: sparse.csr_array, sizes: NDArray[np.int64]) -> Inference:
        return infer(counts, sizes, self._likelihoods, self.prior)

    def cleaned(self, bags: Bags) -> Bags:
        glossary = self.notes.glossary
        return glossary.without_names(glossary.without_boilerplate(bags))

    def keywords(self, topic: int, count: int) -> list[tuple[str, float]]:
        """The topic's likeliest words that may be shown, with their probabilities."""
        terms, chances = self._shown(topic, count)
        return [
            (self.words[term], chance) for term, chance in zip(terms, chances.tolist(), strict=True)
        ]

    def label(self, topic: int) -> str:
        return self._labels[topic]

    def visible(self, vectors: NDArray[Any]) -> NDArray[Any]:
        """People x topics, with 0 for each topic that a person's profile must not show.

        Those are the hidden topics, and the generic ones in which the person does not stand out.
        Someone with nothing else keeps those that are everyone's, but never a vague one.
        """
        allowed = vectors * ~self.hidden
        if not self.notes.floors:
            return np.asarray(allowed)
        shown = allowed * (allowed >= vectors.sum(axis=1, keepdims=True) * self._floors)
        last_resort = allowed * (self._floors <= 1)
        return np.asarray(np.where(shown.any(axis=1, keepdims=True), shown, last_resort))

    @cached_property
    def hidden(self) -> Mask:
        """The topics that an operator hid, and those with no word left to show."""
        hidden = np.array([not len(self._shown(topic, 1)[0]) for topic in range(self.size)])
        for edit in self.edits.topics:
            hidden[edited_topics(edit, self.signatures)] |= edit.hidden
        return hidden

    @cached_property
    def signatures(self) -> list[Signature]:
        return [
            signature([self.words[term] for term in terms[:_SIGNATURE]], chances[:_SIGNATURE])
            for terms, chances in self.top_terms
        ]

    @cached_property
    def top_terms(self) -> list[tuple[NDArray[np.int32], NDArray[np.float64]]]:
        """Each topic's likeliest terms, with their probabilities. No other term is ever shown."""
        rows, tops = self.probabilities, []
        for start, end in pairwise(rows.indptr):
            best = start + np.argsort(-rows.data[start:end], kind="stable")[:_MOST_SHOWN]
            tops.append((rows.indices[best], rows.data[best]))
        return tops

    @cached_property
    def showable(self) -> NDArray[np.int32]:
        return np.asarray(np.unique(np.concatenate([terms for terms, _ in self.top_terms])))

    @cached_property
    def is_public_only(self) -> Mask:
        return np.isin(np.arange(len(self.words)), self.notes.public_only)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words, self.notes.languages)

    @cached_property
    def probabilities(self) -> sparse.csr_array:
        """Topics x terms: p(term | topic)."""
        rows = sparse.csr_array(self.counts.T, dtype=np.float64)
        rows.data /= np.repeat(rows.sum(axis=1), np.diff(rows.indptr))
        return rows

    @cached_property
    def directions(self) -> sparse.csr_array:
        """`probabilities` with rows of length 1."""
        rows = self.probabilities.copy()
        rows.data /= np.repeat(np.sqrt(rows.power(2).sum(axis=1)), np.diff(rows.indptr))
        return rows

    @cached_property
    def similarity(self) -> NDArray[np.float64]:
        """Topics x topics: the cosine of their word distributions."""
        cosines = np.minimum((self.directions @ self.directions.T).toarray(), 1.0)
        np.fill_diagonal(cosines, 1.0)
        return np.asarray(cosines)

    def _shown(self, topic: int, count: int) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
        terms, chances = self.top_terms[topic]
        kept = ~self._withheld[terms]
        return terms[kept][:count], chances[kept][:count]

    @cached_property
    def _floors(self) -> NDArray[np.float64]:
        return np.array(self.notes.floors)

    @cached_property
    def _withheld(self) -> Mask:
        edits, terms = self.edits, self.showable
        withheld = np.isin(np.arange(len(self.words)), edits.unsupported + edits.sensitive)
        withheld[terms] |= [edits.is_barred(self.words[term]) for term in terms.tolist()]
        return withheld

    @cached_property
    def _labels(self) -> list[str]:
        uses = self.counts.sum(axis=1)
        words, is_fit = [], ~np.isin(np.arange(len(self.words)), self.notes.unlabelled)
        for topic in range(self.size):
            terms, chances = self._shown(topic, _MOST_SHOWN)
            fit = np.flatnonzero(is_fit[terms])
            fit = (fit if len(fit) else np.arange(len(terms)))[:CANDIDATES]
            words.append(
                [self.words[term] for term in by_relevance(terms[fit], chances[fit], uses)]
            )
        phrases = [list(filter(self._may_show, some)) for some in self.notes.phrases]
        labels = choose_labels(words, phrases or [[]] * self.size)
        for edit in self.edits.topics:
            for topic in edited_topics(edit, self.signatures):
                labels[topic] = edit.label or labels[topic]
        return [label or f"topic {topic}" for topic, label in enumerate(labels)]

    def _may_show(self, phrase: str) -> bool:
        terms = self.vocabulary.find(phrase.split())
        return not (self._withheld[terms[terms >= 0]].any() or self.edits.is_barred(phrase))

    @cached_property
    def _likelihoods(self) -> sparse.csr_array:
        """Terms x topics: p(term | topic), for the topics that use each term most."""
        counts = self.counts
        lengths = np.diff(counts.indptr)
        order = np.lexsort((-counts.data, np.repeat(np.arange(len(lengths)), lengths)))
        ranks = np.arange(counts.nnz) - np.repeat(counts.indptr[:-1], lengths)
        kept = order[ranks < _TOPICS_PER_TERM]
        topics = counts.indices[kept].astype(np.int32)
        bounds = np.concatenate([[0], np.cumsum(np.minimum(lengths, _TOPICS_PER_TERM))])
        chances = counts.data[kept] / (counts.sum(axis=0)[topics] + 1)  # an idle topic stays so
        return sparse.csr_array((chances, topics, bounds.astype(np.int32)), counts.shape)
