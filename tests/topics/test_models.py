import numpy as np
import pytest
from scipy import sparse

from tests.topics.gensim_form import as_gensim, as_lists
from tests.topics.subjects import EARLY, LATE, SUBJECTS, mail, subject_of
from tiecast.errors import InputError
from tiecast.models.model import Model
from tiecast.models.propagation.weights import Weights
from tiecast.models.text.lexicon import Document, Lexicon
from tiecast.models.topics.corpus import Corpus, Rules, choose_vocabulary
from tiecast.models.topics.postprocess import renumbered
from tiecast.models.topics.topic_model import SCALE, TopicModel
from tiecast.models.topics.training import train_topics

ANY = Rules(min_writers=1)


def corpus_of(texts, writers=None, *, private=True):
    bags = Lexicon().read(Document(body=text) for text in texts)
    return Corpus(bags, np.array(writers or [0] * len(texts), int), np.full(len(texts), private))


def trained(subjects, count, topics=None):
    return train_topics(corpus_of([one["text"] for one in mail(subjects, count)]), topics, ANY)


def subjects(model):
    return [subject_of(model.label(topic)) for topic in range(model.size)]


@pytest.mark.parametrize(("names", "count"), [(EARLY, 20), (EARLY, 300), (EARLY + LATE, 2_000)])
def test_the_number_of_topics_follows_the_corpus(names, count):
    assert sorted(subjects(trained(names, count))) == sorted(names)


@pytest.mark.parametrize("topics", [1, 2, 3, 40])
def test_a_set_number_of_topics_is_kept_even_for_three_documents(topics):
    model = trained(EARLY, 3, topics)
    assert model.size == topics
    assert all(model.label(topic) for topic in range(topics))
    assert Model.from_bytes(Model(model, Weights()).to_bytes()).topics.size == topics


def test_training_repeats():
    assert len({Model(trained(EARLY, 100), Weights()).version for _ in range(2)}) == 1


@pytest.mark.parametrize("texts", [[], [""], ["the and of"]])
def test_no_words_give_no_topics(texts):
    assert train_topics(corpus_of(texts), None, ANY) is None


def test_one_word_gives_one_topic():
    model = train_topics(corpus_of(["gas", "", "gas gas"]), None, ANY)
    assert (model.size, model.keywords(0, 5)) == (1, [("gas", 1.0)])


def test_a_keyword_is_the_commonest_spelling():
    corpus = corpus_of(["pipelines pipelines pipeline", "Companies company company"])
    assert choose_vocabulary(corpus, ANY)[0].words == ["company", "pipelines"]


@pytest.mark.parametrize(
    ("writers", "private", "expected"),
    [
        (10, True, ["gas"]),
        (9, True, []),
        (4, False, ["gas", "golf", "merger"]),
    ],
)
def test_a_private_word_needs_more_than_one_circle_however_small_the_corpus(
    writers, private, expected
):
    texts = ["gas golf merger", "gas golf merger", "gas golf", *["gas"] * (writers - 3)]
    corpus = corpus_of(texts * 5, list(range(writers)) * 5, private=private)
    assert choose_vocabulary(corpus, Rules(min_writers=4))[0].words == expected


def test_a_few_bookmarks_among_much_mail_get_a_topic():
    texts = [one["text"] for one in mail(EARLY, 3_000)] + ["webcomic xkcd", "webcomic art"]
    corpus = corpus_of(texts)._replace(private=np.arange(len(texts)) < 3_000)
    model = train_topics(corpus, None, ANY)
    assert "webcomic" in model.label(model.infer(corpus.bags).weights[[3_000]].argmax())
    assert "xkcd" in model.words


def test_a_persisting_topic_keeps_its_number():
    old = trained(EARLY, 60)
    assert subjects(renumbered(trained(LATE + EARLY, 120), old))[:3] == subjects(old)


@pytest.fixture
def overlapping():
    """A model whose topics share words, and documents drawn from it."""
    random = np.random.default_rng(0)
    topics = random.dirichlet(np.full(300, 0.03), 12)
    counts = np.rint(topics.T * 2_000)
    known = counts.any(axis=1)
    mixes = random.dirichlet(np.full(12, 0.1), 200)
    documents = random.multinomial(60, mixes @ topics)[:, known]
    model = TopicModel([f"w{n}" for n in range(known.sum())], sparse.csr_array(counts[known]))
    return model, sparse.csr_array(documents)


def weights_of(model, documents):
    return model.infer_counts(documents, documents.sum(axis=1)).weights.toarray()


def test_inference_is_the_same_alone_and_in_a_batch(overlapping):
    model, documents = overlapping
    alone = [weights_of(model, documents[row : row + 1])[0] for row in range(200)]
    assert (weights_of(model, documents) == alone).all()


def test_inference_agrees_with_gensim(overlapping):
    model, documents = overlapping
    peer = as_gensim(model.counts, model.prior, beta=0.02)
    expected = peer.inference(as_lists(documents))[0] - model.prior
    weights = weights_of(model, documents) / SCALE
    assert weights.sum(axis=1) == pytest.approx(documents.sum(axis=1), abs=0.01)
    assert np.abs(weights - expected).sum() / documents.sum() < 0.05


def test_unknown_words_add_no_weight_and_lower_the_fit():
    bags = corpus_of([SUBJECTS["gas"], SUBJECTS["gas"] + " yeast", "yeast", ""]).bags
    weights, fit = trained(EARLY, 60).infer(bags)
    assert (weights.sum(axis=1) / SCALE).tolist() == [8, 8, 0, 0]
    assert fit[2] < fit[1] < fit[0] < fit[3] == 0


def test_a_damaged_model_is_refused_or_safe_to_use():
    packed = Model(trained(EARLY, 20), Weights()).to_bytes()
    bags, refused = corpus_of(list(SUBJECTS.values())).bags, 0
    for place in range(len(packed)):
        damaged = packed[:place] + bytes([packed[place] ^ 0xF0]) + packed[place + 1 :]
        try:
            topics = Model.from_bytes(damaged).topics
        except InputError:
            refused += 1
        else:
            assert topics.infer(bags).weights.min() >= 0
    assert refused > len(packed) / 2


def test_a_few_documents_are_grouped_by_subject_whatever_wording_they_share():
    things = ["gas pipelines", "golf clubs", "contract law", "gas storage", "golf swing"]
    corpus = corpus_of([f"Project report on {thing}" for thing in things])
    model = train_topics(corpus, None, ANY)
    main = model.infer(corpus.bags).weights.argmax(axis=1).tolist()
    assert (model.size, main[0], main[1]) == (3, main[3], main[4])
    assert len(set(main)) == 3
