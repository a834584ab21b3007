import random

import numpy as np
from scipy import sparse

from tests.topics.subjects import EARLY, SUBJECTS, mail, subject_of
from tiecast.models.model import Model
from tiecast.models.propagation.weights import Weights
from tiecast.models.text.lexicon import Document, Lexicon
from tiecast.models.topics.corpus import Corpus, Rules
from tiecast.models.topics.generality import NEVER, general_terms, topic_floors
from tiecast.models.topics.postprocess import merge_topics
from tiecast.models.topics.topic_model import Notes, TopicModel
from tiecast.models.topics.training import train_topics
from tiecast.streams.generate import Organisation

TEXTS = [one["text"] for one in mail(EARLY, 45)]


def read(*texts):
    return Lexicon().read(Document(body=text, message=True) for text in texts)


def trained(texts, **more):
    corpus = Corpus(read(*texts), np.arange(len(texts)) % 12, np.ones(len(texts), bool), **more)
    packed = Model(train_topics(corpus, None, Rules(1)), Weights()).to_bytes()
    return Model.from_bytes(packed)


def terms(model, text):
    return set(model.terms(read(text)).counts(0))


def labels(model):
    return [model.topics.label(topic) for topic in range(model.topics.size)]


def test_a_recurring_passage_goes_and_its_words_elsewhere_stay():
    footer = "\nAcme Holdings, quality partners, harbour road, premium gas"
    model = trained([text + footer for text in TEXTS])
    assert sorted(map(subject_of, labels(model))) == EARLY
    assert terms(model, "golf" + footer) == {"golf"}
    assert terms(model, "gas" + footer) == {"gas"}
    assert terms(model, "harbour quality") == {"harbour", "quality"}


def test_versions_of_one_text_are_not_boilerplate():
    patch = " ".join(SUBJECTS[name] for name in ("bread", "stars", "boats"))
    notes = "rebased, reworded, squashed, retested, renamed, tidied".split()  # noqa: SIM905
    versions = [f"{patch}. {' '.join(random.Random(n).sample(notes, 4))}" for n in range(12)]
    assert terms(trained(TEXTS[:30] + versions), patch) >= set(patch.split())


def test_names_come_from_headers_and_from_their_place_while_subjects_survive():
    endings = [
        *("Ask Zorvan.", "Jeff Dasovich agrees.", "Dasovich agrees.", "Thanks to Bill."),
        *("See the Mark Price.", "At Max Pressure.", "A fair price.", "A low price.", "A bill."),
    ]
    texts = [f"{text}. {endings[n % 9]}" for n, text in enumerate(TEXTS)]
    model = trained(texts, display_names=["zorvan", "quill", "price"])
    assert {"zorvan", "dasovich"}.isdisjoint(model.topics.words)
    assert {"price", "pressure"} <= set(model.topics.words)
    assert terms(model, "Quill, Zorvan, Ann Newname and Bill on gas") == {"gas"}
    assert {"mark price", "max pressure"} <= terms(model, "Mark Price at Max Pressure")


def test_a_phrase_is_a_term_and_a_label_but_words_of_one_subject_are_none():
    texts = [text + ", the shadow stacks" * 3 * (n % 3 == 0) for n, text in enumerate(TEXTS)]
    model = trained([*texts, "shadow stack"])
    assert model.topics.notes.glossary.phrases == ["shadow stacks"]
    assert terms(model, "a shadow stack") == {"shadow", "stack", "shadow stacks"}
    assert any(label.startswith("shadow stacks, ") for label in labels(model))


def test_german_inflections_are_one_term_even_in_a_query():
    model = trained(["Das Ventil, die Ventile, den Ventilen, des Ventils und die Gasleitung"])
    assert model.topics.words == ["gasleitung", "ventil"]
    assert terms(model, "Ventilen Gasleitungen") == {"ventil", "gasleitung"}


def test_topics_that_share_a_background_are_not_joined_but_halves_are():
    draw = np.random.default_rng(0)
    subjects = np.repeat(np.arange(12), 60)
    chances = np.hstack([np.full((12, 40), 0.7 / 40), np.kron(np.eye(12), np.full(10, 0.03))])
    counts = sparse.csr_array(draw.multinomial(60, chances[subjects]))
    topics = np.where((subjects == 0) & (np.arange(720) % 2 > 0), 12, subjects)
    groups = merge_topics(counts, sparse.csr_array(np.eye(13)[topics]), None)
    assert (len(set(groups)), groups[12]) == (12, groups[0])


def office():
    """24 subjects of 10 words, each with its own writers, and 10 words that anyone uses."""
    draw = np.random.default_rng(0)
    writers = np.arange(2_400) % 48
    chances = np.hstack([np.kron(np.eye(24), np.full(10, 0.08)), np.full((24, 10), 0.02)])
    return sparse.csr_array(draw.multinomial(12, chances[writers % 24])), writers


def test_general_words_are_those_of_no_subject():
    counts, writers = office()
    assert np.flatnonzero(general_terms(counts, writers, counts)).tolist() == [*range(240, 250)]


def test_everyones_topic_needs_a_high_share_and_a_vague_one_is_never_shown():
    counts, writers = office()
    tops = [[*range(first, first + 10)] for first in range(0, 240, 10)]
    tops[22], tops[23] = tops[0], [*range(0, 100, 10)]
    weights = np.eye(24)[writers % 24]
    weights[:, 22] += 0.08
    floors = topic_floors(tops, counts, sparse.csr_array(weights), writers)
    assert (set(floors[:22]), floors[23]) == ({0}, NEVER)
    assert 0.3 < floors[22] <= 0.5

    model = TopicModel(["gas", "memo", "etc"], sparse.eye_array(3), notes=Notes(floors=[0, 0.4, 2]))
    people = np.array([[0.3, 0.3, 0.4], [0.2, 0.8, 0], [0, 0.3, 0.7]])
    assert model.visible(people).tolist() == [[0.3, 0, 0], [0.2, 0.8, 0], [0, 0.3, 0]]


def test_the_generated_organisation_gets_a_topic_for_each_subject_and_none_for_filler():
    organisation = Organisation(60)
    model = trained([event["text"] for event in organisation.events() if "sender" in event])
    assert {label.split(", ")[0] for label in labels(model)} == set(organisation.subjects)
