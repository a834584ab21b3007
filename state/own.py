"""The sums behind each person's own interests.

`own:<person>` has a field for each source and day (day 0 without a half-life). Its value is a
sparse row of integers, so the order of addition cannot matter: how many documents, how many
words, then each topic's weight in 1/SCALE words. An entry is `value << 16 | column`.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from tiecast.models.clock import DAYS_PER_FOLD, fading, fold_day, foldable_days
from tiecast.models.own import MAIL, SOURCES, OwnInterests
from tiecast.models.topics.topic_model import SCALE
from tiecast.state.people import WRITERS, enrol
from tiecast.state.redis.store import Reader
from tiecast.state.redis.transaction import Transaction
from tiecast.state.tallies import note_folded, read_today

Cell = tuple[str, int, int]  # person, source, day
DOCUMENTS, WORDS, FIRST_TOPIC = 0, 1, 2
COLUMNS = 1 << 16
_ENTRY = np.dtype("<i8")
_LARGEST_VALUE = (1 << 47) - 1  # a sum stops here, where it would otherwise turn negative
_FOLDED_DOCUMENTS = 1 << 16


def add_to_cells(
    transaction: Transaction, cells: Sequence[Cell], rows: sparse.csr_array
) -> sparse.csr_array:
    """Add one row to each cell, and return the totals."""
    key = transaction.keys.private("own", "")
    stored = transaction.read(("HGET", key + one, f"{source}:{day}") for one, source, day in cells)
    totals = _unpack([value or b"" for value in stored]) + rows
    write_cells(transaction, cells, totals)
    newcomers = defaultdict(set)
    for (person, source, _), value in zip(cells, stored, strict=True):
        if not value:
            newcomers[source].add(person)
    for source, people in newcomers.items():
        enrol(transaction, WRITERS[source], people)
    return totals


def write_cells(transaction: Transaction, cells: Sequence[Cell], rows: sparse.csr_array) -> None:
    key = transaction.keys.private("own", "")
    rows.eliminate_zeros()
    rows.sort_indices()
    packed = (rows.data.astype(_ENTRY).clip(max=_LARGEST_VALUE) << 16 | rows.indices).tobytes()
    ends = (rows.indptr * _ENTRY.itemsize).tolist()
    transaction.writes += [
        ("HSET", key + person, f"{source}:{day}", packed[start:end])
        if end > start
        else ("HDEL", key + person, f"{source}:{day}")
        for (person, source, day), start, end in zip(cells, ends, ends[1:], strict=False)
    ]


def only_foldable(reader: Reader, people: Sequence[str]) -> list[str]:
    """Those who have enough days of mail for `fold_mail` to shorten."""
    half_life, key = reader.settings.half_life, reader.keys.private("own", "")
    if not half_life:
        return []
    fields = zip(people, reader.read(("HKEYS", key + person) for person in people), strict=True)
    if not (long := {person: names for person, names in fields if len(names) >= DAYS_PER_FOLD}):
        return []
    today = read_today(reader)
    return [
        person
        for person, names in long.items()
        if foldable_days((int(one[2:]) for one in names if int(one[:1]) == MAIL), today, half_life)
    ]


def fold_mail(transaction: Transaction, people: Sequence[str]) -> None:
    """Put each person's old days of mail in one cell, which fades as they would have together.

    Bookmarks and files keep their days: one may be withdrawn, and each is stored anyway.
    """
    half_life, today = transaction.settings.half_life or 1, read_today(transaction.store)
    cells, rows = read_cells(transaction, people)
    documents = column(rows, DOCUMENTS).tolist()
    places: dict[str, dict[int, int]] = defaultdict(dict)
    for place, (person, source, day) in enumerate(cells):
        if source == MAIL:
            places[person][day] = place
    folded: list[Cell] = []
    entries: list[tuple[float, int, int]] = []
    for person, of_day in places.items():
        if old := {day: documents[of_day[day]] for day in foldable_days(of_day, today, half_life)}:
            target = fold_day(old, half_life, _FOLDED_DOCUMENTS)
            entries += [
                (2 ** ((day - target) / half_life), len(folded), of_day[day]) for day in old
            ]
            folded.append((person, MAIL, target))
            note_folded(transaction, max(old))
    if folded:
        weights, targets, sources = zip(*entries, strict=True)
        gather = sparse.csr_array((weights, (targets, sources)), (len(folded), len(cells)))
        emptied = [cells[place] for place in sources]
        write_cells(transaction, emptied, sparse.csr_array((len(emptied), COLUMNS)))
        write_cells(transaction, folded, (gather @ rows).rint())


def read_cells(reader: Reader, people: Sequence[str]) -> tuple[list[Cell], sparse.csr_array]:
    """Every cell of some people, in an order that repeats, with its row."""
    key = reader.keys.private("own", "")
    cells, values = [], []
    for person, flat in zip(people, reader.read(("HGETALL", key + p) for p in people), strict=True):
        if flat:
            for field, value in sorted(zip(flat[::2], flat[1::2], strict=True)):
                cells.append((person, int(field[:1]), int(field[2:])))
                values.append(value)
    return cells, _unpack(values)


def read_own(reader: Reader, people: Sequence[str], topics: int, today: int) -> OwnInterests:
    """What some distinct people wrote, under the current model of `topics` topics (0 if none)."""
    return own_interests(
        people, *read_cells(reader, people), topics, today, reader.settings.half_life
    )


def own_interests(
    people: Sequence[str],
    cells: Sequence[Cell],
    rows: sparse.csr_array,
    topics: int,
    today: int,
    half_life: float | None,
) -> OwnInterests:
    """Fade the cells and add them up for each person and source."""
    count = len(people)
    place = {person: index for index, person in enumerate(people)}
    targets = np.array([source * count + place[person] for person, source, _ in cells], np.int32)
    weights = np.array([fading(day, today, half_life) for _, _, day in cells])
    gather = sparse.csr_array(
        (weights, (targets, np.arange(len(cells), dtype=np.int32))),
        shape=(len(SOURCES) * count, len(cells)),
    )
    sums = gather @ rows[:, FIRST_TOPIC : FIRST_TOPIC + topics] / SCALE
    sums.sort_indices()
    return OwnInterests(
        [sums[source * count : (source + 1) * count] for source in SOURCES],
        (gather @ column(rows, DOCUMENTS)).reshape(len(SOURCES), count).T,
    )


def column(rows: sparse.csr_array, index: int) -> np.ndarray:
    return np.asarray(rows[:, index : index + 1].toarray().ravel())


def erase_own(transaction: Transaction, person: str) -> None:
    transaction.write("UNLINK", transaction.keys.private("own", person))


def _unpack(values: Sequence[bytes]) -> sparse.csr_array:
    entries = np.frombuffer(b"".join(values), _ENTRY)
    ends = np.cumsum([0, *map(len, values)]) // _ENTRY.itemsize
    return sparse.csr_array(
        (entries >> 16, (entries & 0xFFFF).astype(np.int32), ends.astype(np.int32)),
        shape=(len(values), COLUMNS),
    )
