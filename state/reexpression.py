"""Re-expression: people's history in a new model's topics.

Posts and files are kept whole, so their sums are exact. So is the mail of anyone whose sample
holds all of it. Words beyond the sample are given the sample's mix of topics.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from tiecast.models.clock import SECONDS_PER_DAY
from tiecast.models.own import MAIL
from tiecast.models.text.lexicon import Lexicon
from tiecast.models.topics.topic_model import TopicModel
from tiecast.state.files import WHOLE, read_parts, read_parts_of
from tiecast.state.own import COLUMNS, DOCUMENTS, FIRST_TOPIC, WORDS, Cell, column, read_cells
from tiecast.state.posts import read_all_posts
from tiecast.state.redis.store import Reader
from tiecast.state.samples import read_sampled_mail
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
    sampled = column(known, WORDS)
    unsampled = _unsampled_words(cells, stored, sampled, reader.settings.half_life)
    weights = weights + _beyond_sample(cells, unsampled, sampled, weights)
    return cells, sparse.hstack([stored[:, :FIRST_TOPIC], weights], format="csr")


def _enter_history(reader: Reader, sums: TopicSums, people: Sequence[str]) -> None:
    samples = read_sampled_mail(reader, [(person, 0) for person in people])
    for person, mails, posts in zip(people, samples, read_all_posts(reader, people), strict=True):
        for mail in mails:
            sums.enter(
                (person, MAIL, sums.day(mail.day * SECONDS_PER_DAY)),
                mail.bag,
                private=not mail.public,
            )
        for post in posts:
            sums.enter_post(person, post)
    parts = read_parts_of(reader, people)
    wholes = list({(file, WHOLE) for file, _, _ in parts})
    records = dict(zip(wholes, read_parts(reader, wholes), strict=True))
    for file, person, part in parts:
        if record := records[file, WHOLE]:
            sums.enter_file(record, [(person, part)])


def _unsampled_words(
    cells: Sequence[Cell], stored: sparse.csr_array, sampled: np.ndarray, half_life: float | None
) -> np.ndarray:
    """For each cell, its words that no sampled message accounts for."""
    words = (column(stored, WORDS) - sampled).astype(np.float64)
    # A sampled message whose day has been folded is in its sender's fullest cell, scaled up.
    if half_life and (words < 0).any():
        order = np.argsort(column(stored, DOCUMENTS), kind="stable").tolist()
        fullest = {cells[at][0]: at for at in order if cells[at][1] == MAIL}
        for at in np.flatnonzero(words < 0).tolist():
            person, source, day = cells[at]
            if source == MAIL:
                half_lives = (day - cells[fullest[person]][2]) / half_life
                words[fullest[person]] += words[at] * 2 ** min(half_lives, 64)
    return np.asarray(np.maximum(words, 0))


def _beyond_sample(
    cells: Sequence[Cell], unsampled: np.ndarray, sampled: np.ndarray, weights: sparse.csr_array
) -> sparse.csr_array:
    """For each mail cell: its unsampled words x the sender's sampled weights / sampled words."""
    writers: dict[str, int] = {}
    mail = np.array([at for at, cell in enumerate(cells) if cell[1] == MAIL], np.int32)
    owners = np.array([writers.setdefault(cells[at][0], len(writers)) for at in mail], np.int32)
    shape = len(writers), len(cells)
    gather = sparse.csr_array((np.ones(len(mail), np.int64), (owners, mail)), shape)
    shares = unsampled[mail] / np.maximum(gather @ sampled, 1)[owners]
    estimate = sparse.csr_array((shares, (mail, owners)), shape[::-1]) @ (gather @ weights)
    return estimate.rint().astype(np.int64)
