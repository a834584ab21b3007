"""Each person's evidence for the terms that may be shown as theirs.

This is where the privacy rule is applied: a use that it does not allow adds to no weight, count or
date. Sums are of integers, so the order of documents cannot matter.
"""

from typing import NamedTuple

import numpy as np

from tiecast.models.arrays import Array, Indices, Mask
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
# A person's uses of a term, in private messages or in public ones that they only received.
_CIRCLE = np.dtype(
    [("messages", "i4"), ("people", "i4"), ("names", "i4", CORRESPONDENTS_TO_SHOW)], align=True
)
_PRIVATE, _PUBLIC = 0, 1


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


def gather_evidence(
    table: Table, context: Context, people: Indices, room: int, min_writers: int
) -> Evidence:
    """`room` is at least the number of their distinct terms, summed over the people."""
    messages, others = np.ogrid[: MESSAGES_TO_SHOW + 1, : CORRESPONDENTS_TO_SHOW + 1]
    allowed = may_show(messages, others, min_writers)
    terms = len(context.term_ids)
    scratch = np.zeros((terms, 2), _CIRCLE), np.zeros(terms, EVIDENCE)
    return Evidence(*_gather(table, context, people, allowed, *scratch, np.empty(room, EVIDENCE)))


@kernel()
def _gather(
    table: Table,
    context: Context,
    people: Indices,
    allowed: Mask,
    circles: Array,
    sums: Array,
    rows: Array,
) -> tuple[Array, Array, Array, Array]:
    bounds = np.zeros(len(people) + 1, np.int64)
    activity, latest = np.zeros(len(people), np.int64), np.zeros(len(people), np.int64)
    met, holder = np.empty(len(sums), np.int32), np.full(len(sums), -1, np.int32)
    spelled = np.zeros((len(context.term_of), 2), np.int32)  # the person, and how often
    spelled[:, 0] = -1
    for row, person in enumerate(people):
        links = _links_of(table, person)
        count = _count_circles(table, context, person, links, allowed, circles, met, holder)
        days = [_day(table, table.document_of_link[link]) for link in links]
        latest[row] = min(max(days), context.today) if days else 0
        for link in links:
            activity[row] += _add(table, context, link, latest[row], circles, sums, spelled)
        kept = np.array([term for term in met[:count] if sums[term].sum], np.int32)
        bounds[row + 1] = bounds[row] + len(kept)
        for at, term in enumerate(kept[np.argsort(context.term_ids[kept])]):
            rows[bounds[row] + at] = sums[term]
            rows[bounds[row] + at].term = term
            total = sums[term]
            total.sum = total.trusted = 0
            total.written = total.received = total.saved = total.confirmed = total.last = 0
    return bounds, rows[: bounds[-1]], activity, latest


@kernel()
def _links_of(table: Table, person: int) -> list[int]:
    links, link = [], np.int64(table.last_link[person])
    while link >= 0:
        if table.counted[table.document_of_link[link]]:
            links.append(link)
        link = np.int64(table.earlier_link[link])
    return links  # type: ignore[return-value]


@kernel(inline="always")
def _day(table: Table, document: int) -> int:
    return int(table.facts[document].time // SECONDS_PER_DAY)


@kernel()
def _count_circles(
    table: Table,
    context: Context,
    person: int,
    links: list[int],
    allowed: Mask,
    circles: Array,
    met: Array,
    holder: Array,
) -> int:
    """List the person's terms in `met`. A circle's `messages` is left at 0 unless it may count."""
    count, most_messages, most_people = 0, len(allowed) - 1, allowed.shape[1] - 1
    for link in links:
        document = table.document_of_link[link]
        first, end = table.people_bounds[document], table.people_bounds[document + 1]
        public = table.facts[document].public
        for use in range(table.use_bounds[document], table.use_bounds[document + 1]):
            term = context.term_of[table.words[use]]
            if not (public or context.is_wide[term]):
                continue
            if holder[term] != person:
                holder[term], met[count] = person, term
                count += 1
                for side in _PRIVATE, _PUBLIC:
                    circles[term, side].messages = circles[term, side].people = 0
            circle = circles[term, _PUBLIC if public else _PRIVATE]
            if public and link == first:  # their own public activity needs nothing more
                circle.messages, circle.people = most_messages, most_people
            circle.messages = min(circle.messages + 1, most_messages)
            for other_link in range(first, end):
                if circle.people == most_people:
                    break
                other, is_new = table.people[other_link], other_link != link
                for known in range(circle.people):
                    is_new &= circle.names[known] != other
                if is_new:
                    circle.names[circle.people] = other
                    circle.people += 1
    for term in met[:count]:
        private, public = circles[term, _PRIVATE], circles[term, _PUBLIC]
        private.messages *= allowed[private.messages, private.people]
        public.messages *= allowed[public.messages, public.people] or private.messages > 0
    return count


@kernel()
def _add(
    table: Table,
    context: Context,
    link: int,
    latest: int,
    circles: Array,
    sums: Array,
    spelled: Array,
) -> int:
    """Add one document's allowed uses to the sums, and return what it adds to the activity."""
    document, person = table.document_of_link[link], table.people[link]
    first, facts, day = table.people_bounds[document], table.facts[document], _day(table, document)
    wrote = link == first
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
        if not (facts.public or context.is_wide[term]):
            continue
        if not circles[term, _PUBLIC if facts.public else _PRIVATE].messages:
            continue
        total = sums[term]
        if spelled[word, 0] != person:
            spelled[word, 0], spelled[word, 1] = person, 0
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
    others, shared = [0][:0], [0][:0]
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
