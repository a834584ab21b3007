"""What a set of documents adds to people's cells (state/own.py).

    rows = G [has words, words, topic weights]

with a row of the bracket for each document, and G[cell, document] = times added - times removed.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tiecast.models.clock import day_of
from tiecast.models.own import BOOKMARK, FILE
from tiecast.models.text.bags import Bags
from tiecast.models.text.lexicon import Lexicon
from tiecast.models.topics.topic_model import TopicModel
from tiecast.state.files import WHOLE, FileRecord
from tiecast.state.own import COLUMNS, Cell
from tiecast.state.posts import Post

Content = str | bytes  # plain text, or packed term counts


class TopicSums:
    """Collects additions and removals of documents, and infers each distinct one once."""

    def __init__(self, lexicon: Lexicon, topics: TopicModel | None, half_life: float | None):
        self.lexicon = lexicon
        self.topics = topics
        self.documents = 0  # added, with at least one word
        self.fit = 0.0  # summed over those
        self._by_day = half_life is not None
        self._cells: dict[Cell, int] = {}
        self._contents: dict[tuple[Content, bool], int] = {}
        self._entries: list[int] = []
        self._sums: list[sparse.csr_array] = []

    def day(self, time: float) -> int:
        """The day under which an event is filed."""
        return day_of(time) if self._by_day else 0

    def row(self, cell: Cell) -> int:
        return self._cells.setdefault(cell, len(self._cells))

    def enter(self, cell: Cell, content: Content, sign: int = 1, *, private: bool) -> None:
        document = self._contents.setdefault((content, private), len(self._contents))
        self._entries += self.row(cell), document, sign

    def enter_post(self, user: str, post: Post | None, sign: int = 1) -> None:
        if post is not None and not post.is_tombstone:
            self.enter(
                (user, BOOKMARK, self.day(post.time)), post.content, sign, private=not post.url
            )

    def enter_file(
        self, record: FileRecord, parts: Iterable[tuple[str, FileRecord]], sign: int = 1
    ) -> None:
        """Count a file for those of the users whose part makes them its readers or its keeper."""
        for user, part in parts:
            if kept := part.kept:
                self.enter((user, FILE, self.day(kept.time)), kept.bag, sign, private=True)
            elif user != WHOLE and part.opened is not None and record.bag is not None:
                self.enter((user, FILE, self.day(part.opened)), record.bag, sign, private=False)

    def enter_bags(self, rows: Sequence[int], bags: Bags, private: Sequence[bool]) -> None:
        """Add each bag to the cell that `row` numbered."""
        self._add(bags, private, np.array(rows), np.arange(len(rows)), np.ones(len(rows), np.int64))

    def enter_rows(self, cells: Sequence[Cell], rows: sparse.csr_array) -> None:
        """Add a row of finished sums to each cell."""
        places = (
            np.array(list(map(self.row, cells)), np.int32),
            np.arange(len(cells), dtype=np.int32),
        )
        shape = len(self._cells), len(cells)
        self._sums.append(sparse.csr_array((np.ones(len(cells), np.int64), places), shape) @ rows)

    def close(self) -> tuple[list[Cell], sparse.csr_array]:
        """The cells, and a row of sums for each."""
        if self._contents:
            contents, private = zip(*self._contents, strict=True)
            self._add(self.lexicon.unpack(contents), private, *np.reshape(self._entries, (-1, 3)).T)
        sums = self._sums or [sparse.csr_array((0, 0), dtype=np.int64)]
        for one in sums:
            one.resize(len(self._cells), COLUMNS)
        return list(self._cells), sum(sums[1:], sums[0])

    def _add(
        self,
        bags: Bags,
        private: Sequence[bool],
        rows: NDArray[np.int64],
        documents: NDArray[np.int64],
        signs: NDArray[np.int64],
    ) -> None:
        places = rows.astype(np.int32), documents.astype(np.int32)
        gather = sparse.csr_array((signs, places), shape=(len(self._cells), len(bags)))
        sizes = bags.sizes
        parts = [sparse.csr_array(gather @ np.column_stack([sizes > 0, sizes]))]
        added = documents[(signs > 0) & (sizes[documents] > 0)]
        self.documents += len(added)
        if self.topics:
            inference = self.topics.infer(bags, np.array(private, np.bool_))
            parts.append(gather @ inference.weights)
            self.fit += float(inference.fit[added].sum())
        self._sums.append(sparse.hstack(parts, format="csr"))
