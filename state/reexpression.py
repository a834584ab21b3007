"""Re-expression: people's history in a new model's topics.

Posts and files are kept whole, so their sums are exact. So is the mail of anyone whose sample
holds all of it. Words beyond the sample are given the sample's mix of topics.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from tiecast.models.clock import SECONDS_PER_DAY
from tiecast.models.own import BOOKMARK, MAIL
from tiecast.models.text.lexicon import Lexicon
from tiecast.models.topics.topic_model import TopicModel
from tiecast.state.files import WHOLE, read_file_ids, read_parts
from tiecast.state.own import COLUMNS, FIRST_TOPIC, WORDS, Cell, column, read_cells
from tiecast.state.posts import read_posts_of
from tiecast.state.redis.store import Reader
from tiecast.state.samples import read_samples
from tiecast.state.topic_sums import TopicSums


def reexpressed_cells(
    reader: Reader, topics: TopicModel | None, lexicon: Lexicon, people: Sequence[str]
) -> tuple[list[Cell], sparse.csr_array]:
    """Some people's cells as they would be under `topics`."""
    sums = TopicSums(lexicon, topics, reader.settings.half_life)
    stored_cells, stored = read_cells(reader, people)
    for cell in stored_cells:
        sums.row(cell)
    _enter_history(reader, sums, people)
    cells, known = sums.close()
    stored.resize(len(cells), COLUMNS)
    weights = known[:, FIRST_TOPIC:]
    weights = weights + _beyond_sample(cells, column(stored, WORDS), column(known, WORDS), weights)
    return cells, sparse.hstack([stored[:, :FIRST_TOPIC], weights], format="csr")


def _enter_history(reader: Reader, sums: TopicSums, people: Sequence[str]) -> None:
    samples = read_samples(reader, [(person, 0) for person in people])
    for person, mails, posts in zip(people, samples, read_posts_of(reader, people), strict=True):
        for day, bag in mails:
            sums.enter((person, MAIL, sums.day(day * SECONDS_PER_DAY)), bag)
        for post in posts:
            sums.enter((person, BOOKMARK, sums.day(post.time)), post.content)
    files = zip(people, read_file_ids(reader, people), strict=True)
    places = [(file, person) for person, ids in files for file in ids]
    wholes = list({(file, WHOLE) for file, _ in places})
    records = dict(zip(wholes, read_parts(reader, wholes), strict=True))
    for (file, person), part in zip(places, read_parts(reader, places), strict=True):
        if part and (record := records[file, WHOLE]):
            sums.enter_file(record, [(person, part)])


def _beyond_sample(
    cells: Sequence[Cell], words: np.ndarray, sampled: np.ndarray, weights: sparse.csr_array
) -> sparse.csr_array:
    """For each mail cell, (its words outside the sample / the person's sampled words) x the
    topic weights of the person's sample."""
    writers: dict[str, int] = {}
    mail = np.array([at for at, cell in enumerate(cells) if cell[1] == MAIL], np.int32)
    owners = np.array([writers.setdefault(cells[at][0], len(writers)) for at in mail], np.int32)
    shape = len(writers), len(cells)
    gather = sparse.csr_array((np.ones(len(mail), np.int64), (owners, mail)), shape)
    shares = np.maximum(words - sampled, 0)[mail] / np.maximum(gather @ sampled, 1)[owners]
    estimate = sparse.csr_array((shares, (mail, owners)), shape[::-1]) @ (gather @ weights)
    return estimate.rint().astype(np.int64)
