"""The peers' topic models. `python topic_models.py EVENTS TOPICS MODEL` trains one.

The name of the file MODEL says which: `gensim` or `tomotopy`.
"""

import json
import re
import sys
from pathlib import Path

import numpy as np
import Stemmer
import tomotopy
from gensim.corpora import Dictionary
from gensim.models import LdaModel
from gensim.parsing.preprocessing import STOPWORDS, preprocess_string


class Gensim:
    """As its tutorials have it."""

    def __init__(self, path):
        self.lda = LdaModel.load(path)

    def infer(self, texts):
        bags = [self.lda.id2word.doc2bow(preprocess_string(text)) for text in texts]
        return self.lda.inference(bags)[0] - self.lda.alpha

    @staticmethod
    def train(texts, topics, path):
        documents = list(map(preprocess_string, texts))
        words = vocabulary_of(documents)
        LdaModel(list(map(words.doc2bow, documents)), topics, words, random_state=0).save(path)


class Tomotopy:
    """Tuned for speed: C++ inference cut to five sweeps of its default hundred, and C stemming."""

    SWEEPS = 5
    find_words = re.compile(r"[a-z]{3,}").findall
    stem = Stemmer.Stemmer("english", 200_000).stemWords

    def __init__(self, path):
        self.lda = tomotopy.LDAModel.load(path)

    def infer(self, texts):
        words = [self.words_of(text) or ["nothing"] for text in texts]
        documents = list(map(self.lda.make_doc, words))
        # Without `together` it copies the model for each document, which costs far more.
        shares, _ = self.lda.infer(documents, iterations=self.SWEEPS, workers=1, together=True)
        return np.array(shares) * np.array(list(map(len, words)))[:, None]

    @classmethod
    def words_of(cls, text):
        return cls.stem([word for word in cls.find_words(text.lower()) if word not in STOPWORDS])

    @classmethod
    def train(cls, texts, topics, path):
        documents = list(map(cls.words_of, texts))
        known, lda = vocabulary_of(documents).token2id, tomotopy.LDAModel(k=topics, seed=0)
        for document in documents:
            lda.add_doc([word for word in document if word in known])
        lda.train(50, workers=1)
        lda.save(path, full=False)


MODELS = {"gensim": Gensim, "tomotopy": Tomotopy}


def load(path):
    return MODELS[Path(path).name](path)


def text_of(mail):
    return f"{mail.get('subject') or ''} {mail.get('text') or ''}"


def vocabulary_of(documents):
    words = Dictionary(documents)
    words.filter_extremes(no_below=5, no_above=0.5, keep_n=20_000)
    return words


if __name__ == "__main__":
    events, topics, path = sys.argv[1:]
    mails = map(json.loads, Path(events).read_bytes().splitlines())
    MODELS[Path(path).name].train(list(map(text_of, mails)), int(topics), path)
