"""Each person's evidence for the terms that may be shown as theirs.

This is where the privacy rule is applied: a use that it does not allow adds to no weight, count or
date. Sums are of integers, so the order of documents cannot matter.
"""

from typing import NamedTuple

import numpy as np

from tiecast.models.arrays import Array, Indices, Mask, grown
from tiecast.models.clock import SECONDS_PER_DAY
from tiecast.models.compiled import kernel
from tiecast.models.keywords import weights
from tiecast.models.keywords.documents import CONFIRMATION, MESSAGE, REPLY, SAVED, Table
from tiecast.models.privacy.circles import CORRESPONDENTS_TO_SHOW, MESSAGES_TO_SHOW, may_show

SCALE = 1 << 14
# Ages count from the end of the week of a person's latest document, so that a new mail seldom
# changes the weights of the others.
_WEEK = 7
# More recipients than this are no sign of knowing each of them.
_PERSONAL_RECIPIENTS = 20

EVIDENCE = np.dtype(
    [
        ("term", "i4"),
        ("word", "i4"),  # the person's commonest spelling
        ("sum", "i8"),  # of role * recency * use, in 1/SCALE/USE_SCALE
        ("trusted", "i8"),  # the same without what came from senders whom nobody writes to
        ("written", "i4"),
        ("received", "i4"),
        ("saved", "i4"),
        ("confirmed", "i4"),
        ("last", "i4"),
    ],
    align=True,
)
# A circle is a person's uses of a term in private messages, or in public ones. Its cells count the
# messages and the correspondents, as far as the rule needs, and then name the correspondents.
_PRIVATE, _PUBLIC = 0, 1
_MESSAGES, _PEOPLE, _NAMES = 0, 1, 2


class Context(NamedTuple):
    """All that a person's evidence depends on, beside their documents."""

    term_of: Array
    word_hashes: Array
    term_ids: Array
    is_wide: Mask  # by term
    is_answered: Mask  # by person: someone has written to them
    today: int


class Evidence(NamedTuple):
    """Person i has `rows[bounds[i]:bounds[i + 1]]`, in the order of the terms' ids."""

    bounds: Indices
    rows: Array
    activity: Array  # as of `latest`, in 1/SCALE
    latest: Array  # the day of their latest document; a later one counts as today's


class EvidenceGatherer:
    """Keeps its working arrays between calls, since they are as long as the vocabulary."""

    def __init__(self, min_writers: int) -> None:
        messages, others = np.ogrid[: MESSAGES_TO_SHOW + 1, : CORRESPONDENTS_TO_SHOW + 1]
        self._allowed = may_show(messages, others, min_writers)
        self._circles = np.zeros((0, 2, _NAMES + CORRESPONDENTS_TO_SHOW), np.int32)
        self._sums, self._spelled = np.zeros(0, EVIDENCE), np.zeros((0, 2), np.int64)
        self._turns = 0

    def gather(self, table: Table, context: Context, people: Indices, room: int) -> Evidence:
        """`room` is at least the number of their distinct terms, summed over the people."""
        self._circles = grown(self._circles, len(context.term_ids))
        self._sums = grown(self._sums, len(context.term_ids))
        self._spelled = grown(self._spelled, len(context.term_of))
        work = self._allowed, self._circles, self._sums, self._spelled
        self._turns += len(people)
        return Evidence(*_gather(table, context, people, *work, self._turns, room))


@kernel()
def _gather(
    table: Table,
    context: Context,
    people: Indices,
    allowed: Mask,
    circles: Array,
    sums: Array,
    spelled: Array,
    last_turn: int,
    room: int,
) -> tuple[Array, Array, Array, Array]:
    """`circles` and `sums` are all zeros before and after. `spelled` holds for one turn."""
    bounds, rows = np.zeros(len(people) + 1, np.int64), np.empty(room, sums.dtype)
    activity, latest = np.zeros(len(people), np.int64), np.zeros(len(people), np.int64)
    met, nothing = np.empty(len(sums), np.int32), np.zeros(1, sums.dtype)
    for row, person in enumerate(people):
        links, count, newest = _links_of(table, person), 0, 0.0
        for link in links:
            count = _widen_circles(table, context, link, circles, met, count)
            newest = max(newest, table.facts[table.document_of_link[link]].time)
        latest[row] = min(newest // SECONDS_PER_DAY, context.today)
        kept = met[: _keep_allowed(allowed, circles, met, count)]
        for link in links:
            turn = last_turn - row
            activity[row] += _add(table, context, link, latest[row], circles, sums, spelled, turn)
        bounds[row + 1] = bounds[row] + len(kept)
        for at, term in enumerate(kept[np.argsort(context.term_ids[kept])], bounds[row]):
            rows[at] = sums[term]
            rows[at].term = term
            sums[term] = nothing[0]
            circles[term, _PRIVATE, _MESSAGES] = circles[term, _PUBLIC, _MESSAGES] = 0
    return bounds, rows[: bounds[-1]], activity, latest


@kernel()
def _links_of(table: Table, person: int) -> list[int]:
    links, link = [], np.int64(table.last_link[person])
    while link >= 0:
        if table.counted[table.document_of_link[link]]:
            links.append(link)
        link = np.int64(table.earlier_link[link])
    return links  # type: ignore[return-value]


# These allocate nothing, and counting references to their arrays would take most of their time.
@kernel(_nrt=False)
def _widen_circles(
    table: Table, context: Context, link: int, circles: Array, met: Array, count: int
) -> int:
    """Count one document in its terms' circles. New terms join the first `count` of `met`."""
    document = table.document_of_link[link]
    first, end = table.people_bounds[document], table.people_bounds[document + 1]
    public = table.facts[document].public
    side = _PUBLIC if public else _PRIVATE
    for use in range(table.use_bounds[document], table.use_bounds[document + 1]):
        term = context.term_of[table.words[use]]
        if not (public or context.is_wide[term]):
            continue
        if not (circles[term, _PRIVATE, _MESSAGES] or circles[term, _PUBLIC, _MESSAGES]):
            met[count] = term
            count += 1
        messages, known = circles[term, side, _MESSAGES] + 1, circles[term, side, _PEOPLE]
        if public and link == first:  # their own public activity needs nothing more
            messages, known = MESSAGES_TO_SHOW, CORRESPONDENTS_TO_SHOW
        other = first
        while known < CORRESPONDENTS_TO_SHOW and other < end:
            is_new = other != link
            for at in range(known):
                is_new &= circles[term, side, _NAMES + at] != table.people[other]
            if is_new:
                circles[term, side, _NAMES + known] = table.people[other]
                known += 1
            other += 1
        circles[term, side, _MESSAGES] = min(messages, MESSAGES_TO_SHOW)
        circles[term, side, _PEOPLE] = known
    return count


@kernel(_nrt=False)
def _keep_allowed(allowed: Mask, circles: Array, met: Array, count: int) -> int:
    """Leave messages only in the circles that may count, and only their terms in `met`."""
    kept = 0
    for at in range(count):
        term, is_shown = met[at], False
        # Once private uses may show a term, public ones add nothing secret. Never the reverse.
        for side in _PRIVATE, _PUBLIC:
            is_shown |= allowed[circles[term, side, _MESSAGES], circles[term, side, _PEOPLE]]
            circles[term, side, _MESSAGES] *= is_shown
            circles[term, side, _PEOPLE] = 0
        met[kept] = term
        kept += is_shown
    return kept


@kernel(_nrt=False)
def _add(
    table: Table,
    context: Context,
    link: int,
    latest: int,
    circles: Array,
    sums: Array,
    spelled: Array,
    turn: int,
) -> int:
    """Add one document's allowed uses to the sums, and return what it adds to the activity."""
    document = table.document_of_link[link]
    first, facts = table.people_bounds[document], table.facts[document]
    wrote, day = link == first, int(facts.time // SECONDS_PER_DAY)
    if not wrote:
        role = weights.RECEIVED / (table.people_bounds[document + 1] - first - 1)
    else:
        role = weights.REPLIED if facts.kind == REPLY else weights.WRITTEN
    age = latest - min(day, latest)
    weight = max(int(SCALE * role / (1 + (age + -latest % _WEEK) / weights.RECENCY_DAYS)), 1)
    if facts.kind == CONFIRMATION:
        weight, age = int(SCALE * weights.CONFIRMED), 0
    is_trusted = wrote or context.is_answered[table.people[first]]
    for use in range(table.use_bounds[document], table.use_bounds[document + 1]):
        word = table.words[use]
        term = context.term_of[word]
        if not circles[term, _PUBLIC if facts.public else _PRIVATE, _MESSAGES]:
            continue
        total = sums[term]
        if spelled[word, 0] != turn:
            spelled[word, 0], spelled[word, 1] = turn, 0
        spelled[word, 1] += 1
        lead = spelled[word, 1] - spelled[total.word, 1] if total.sum else 1
        if lead > 0 or (lead == 0 and context.word_hashes[word] < context.word_hashes[total.word]):
            total.word = word
        total.sum += weight * table.weights[use]
        total.trusted += weight * table.weights[use] * is_trusted
        total.last = max(total.last, day)
        if not wrote:
            total.received += 1
        elif facts.kind == SAVED:
            total.saved += 1
        elif facts.kind == CONFIRMATION:
            total.confirmed = 1
        else:
            total.written += 1
    if wrote and facts.kind == MESSAGE:
        role *= weights.ACTIVITY_OF_A_FIRST_MESSAGE
    return int(SCALE * role / (1 + age / weights.ACTIVITY_DAYS))


@kernel()
def gather_correspondents(table: Table, people: Indices) -> tuple[Array, Array, Array]:
    """Bounds, others, and the messages shared with each, in 1/SCALE.

    A message counts 1 between its sender and a recipient. Between two recipients, or if it went to
    very many, it counts 1 / recipients.
    """
    bounds, totals = np.zeros(len(people) + 1, np.int64), np.zeros(len(table.last_link), np.int64)
    others, shared = [np.int64(0)][:0], [0][:0]
    for row, person in enumerate(people):
        for link in _links_of(table, person):
            document = table.document_of_link[link]
            first, end = table.people_bounds[document], table.people_bounds[document + 1]
            for other_link in range(first, end):
                if other_link != link:
                    other, recipients = np.int64(table.people[other_link]), end - first - 1
                    if not totals[other]:
                        others.append(other)
                    is_direct = first in (link, other_link) and recipients <= _PERSONAL_RECIPIENTS
                    totals[other] += SCALE if is_direct else SCALE // recipients
        for other in others[bounds[row] :]:
            shared.append(totals[other])
            totals[other] = 0
        bounds[row + 1] = len(others)
    return bounds, np.array(others), np.array(shared)
