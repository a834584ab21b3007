"""The peers' topic model. Run as `python train_gensim.py EVENTS TOPICS MODEL`."""

import json
import sys
from pathlib import Path

from gensim.corpora import Dictionary
from gensim.models import LdaModel
from gensim.parsing.preprocessing import preprocess_string


def main(events, topics, model_path):
    mails = map(json.loads, Path(events).read_bytes().splitlines())
    texts = [preprocess_string(f"{m.get('subject') or ''} {m.get('text') or ''}") for m in mails]
    words = Dictionary(texts)
    words.filter_extremes(no_below=5, no_above=0.5, keep_n=20_000)
    corpus = [words.doc2bow(text) for text in texts]
    LdaModel(corpus, int(topics), words, random_state=0).save(model_path)


if __name__ == "__main__":
    main(*sys.argv[1:])
