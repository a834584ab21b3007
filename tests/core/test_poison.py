"""No event stops ingest, and none spoils the results of others."""

import json
import random
import time

import pytest
import redis

from tests.core import poison
from tests.core.history import (
    DAY,
    WORDS,
    everything_in,
    fetch,
    ingest,
    mail,
    pinned,
    random_events,
    summary,
)
from tiecast.errors import InvalidEventError
from tiecast.models.clock import current_day
from tiecast.models.text.lexicon import Lexicon
from tiecast.state.files import scan_files
from tiecast.state.offsets import read_offsets
from tiecast.state.posts import scan_posts
from tiecast.state.rejections import read_rejections
from tiecast.state.tallies import read_counts, read_today
from tiecast.streams.events import decode
from tiecast.streams.identity import Identities
from tiecast.streams.ingest import batch
from tiecast.streams.ingest.stage import Ingest


def of_others(found):
    return {
        kind: {name: value for name, value in some.items() if "outside" not in str(name)}
        for kind, some in found.items()
    }


def test_poison_is_applied_or_rejected_and_changes_nobody_elses_results(new_store, play):
    events = [one | {"time": one["time"] + poison.TIME} for one in random_events(1)]
    clean, poisoned = (pinned(new_store(half_life=90)) for _ in "ab")
    ingest(clean, events)
    counts = play(poisoned, [*events[:60], *poison.payloads(), *events[60:]]).counts
    assert counts["rejected"] == len(poison.INVALID)
    assert counts["applied"] == read_counts(clean)["applied"] + len(poison.VALID)
    assert of_others(summary(poisoned)) == summary(clean)


def test_huge_terms_leave_the_senders_interests_whole(store):
    ingest(pinned(store), [mail("ann", [], terms=poison.huge_terms("golf"))])
    assert summary(store)["own"] == {"ann": [0, 1, 0, 0]}


def failing_on(word, error, monkeypatch):
    read = Lexicon.read

    def read_or_fail(self, documents):
        documents = list(documents)
        if any(word in (one.body or "") for one in documents):
            raise error
        return read(self, documents)

    monkeypatch.setattr(Lexicon, "read", read_or_fail)


def claimed(store):
    worker = Ingest(store, Identities(store))
    worker.claim(["mail/0"])
    return worker


@pytest.mark.logs_errors
def test_an_unexpected_exception_rejects_its_event_alone(store, monkeypatch, caplog):
    events = [mail("ann", ["bob"], "zebra" if n in (3, 4, 10) else "gas", n) for n in range(11)]
    with monkeypatch.context() as patch:
        failing_on("zebra", ValueError(events[3]["text"]), patch)
        claimed(store).apply([fetch(events, 20, "mail/0")._replace(next_offset=31)])
    rejections = list(read_rejections(store))
    assert [(one.source, one.place) for one in rejections] == [("mail/0", n) for n in (23, 24, 30)]
    assert "ValueError at test_poison.py" in rejections[0].cause
    assert (summary(store)["ties"]["ann", "bob"], read_offsets(store)) == (8, {"mail/0": 31})
    assert "zebra" not in everything_in(store) + caplog.text
    # Once the fault is mended, the same events can be sent again.
    assert ingest(store, events).counts["applied"] == 3


@pytest.mark.logs_errors
def test_an_unexpected_exception_in_the_decoder_rejects_its_event_alone(store, monkeypatch):
    monkeypatch.setattr(batch, "decode", lambda one: 1 / 0 if b"zebra" in one else decode(one))
    outcome = ingest(store, [mail("ann", ["bob"], "zebra"), mail("ann", ["bob"])])
    assert outcome.counts["applied"] == 1
    assert "ZeroDivisionError" in outcome.first_rejections[0].cause


@pytest.mark.parametrize(
    ("word", "error"),
    [("zebra", redis.ConnectionError()), ("zebra", MemoryError()), ("", RuntimeError())],
)
def test_a_fault_that_is_not_an_events_rejects_nothing(store, monkeypatch, word, error):
    failing_on(word, error, monkeypatch)
    events = [mail("ann", ["bob"], "zebra", n) for n in range(4)]
    with pytest.raises(type(error)):
        claimed(store).apply([fetch(events, 0, "mail/0")._replace(next_offset=4)])
    assert (list(read_rejections(store)), read_offsets(store)) == ([], {"mail/0": None})


@pytest.mark.parametrize("date", ["2099-01-01", "2020-01-01", "1971-06-01", "1969-01-01"])
@pytest.mark.parametrize("bulk", [True, False])
def test_a_few_wrong_dates_do_not_move_the_clock_and_their_mail_counts(new_store, date, bulk):
    store = new_store(half_life=90)
    usual = [mail("ann", ["bob"], time=100 * DAY + n) for n in range(1_500)]
    ingest(store, [*usual, *(mail(f"p{n}", ["cyd"], time=date, bulk=bulk) for n in range(20))])
    ties = summary(store)["ties"]
    assert (read_today(store), ties["ann", "bob"]) == (100, 1_500)
    assert (("p0", "cyd") in ties) != bulk


def test_the_clock_crosses_a_real_pause_and_leaves_a_wrong_past_behind():
    assert current_day({100: 5_000, 130: 9}) == 100
    assert current_day({100: 5_000, 130: 9, 131: 1}) == 131
    assert current_day({0: 10, 20_000: 11}) == 20_000


def test_what_is_already_stored_with_a_future_date_can_be_withdrawn(store, monkeypatch):
    now, later = time.time(), time.time() + 3_650 * DAY
    shared = [
        dict(type="bookmark", user="ann", url="https://x.example", tags=["gas"]),
        dict(type="file", user="ann", file="plan", public=True, text="golf"),
        dict(type="profile", user="ann", interests=["gas"]),
    ]
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: later)
        ingest(pinned(store), [one | {"time": later} for one in shared])
    assert summary(store)["own"]
    ingest(store, [one | {"time": now, "deleted": True, "interests": []} for one in shared])
    assert (list(scan_posts(store)), list(scan_files(store))) == ([], [])
    assert summary(store) == {"ties": {}, "own": {}, "declared": {}}


PIECES = [
    *WORDS,
    *("&#", "&#x", "9" * 50, ";", "&", "<", ">", "<p", "<!--", "<html>", "\n> ", "\n-- \n", "\r"),
    *("Re: ", "[", "From: ", " wrote:", "http://", "@", ":", "?", "#", "%", "/", "=", "\0", "\n"),
    *(" ", "\u0301\u0316", "İ", "ß", "ﷺ", "\u200d", "ガス", "밸브", "😀", "\U0010ffff", "password"),
]
NUMBERS = [0, 1, -1, 127, 128, 10**6, 2**31, 2**53 + 1, 2**63, 2**64, -(2**63) - 1, 10**30]


def odd_event(draw):
    """An event with some fields of each kind taken to their edges. Not all are valid."""

    def text(most=3):
        return "".join(draw.choice(PIECES) * draw.choice([1, 1, 2, 19]) for _ in range(most))

    def person():
        return draw.choice(["ann", "bob", "x@lists.a.org", text(2)])

    values = {
        **dict.fromkeys(["subject", "text", "title"], lambda: text(draw.randrange(12))),
        **dict.fromkeys(["url", "file", "thread", "name"], text),
        **dict.fromkeys(["sender", "user", "other", "manager", "replies_to"], person),
        **dict.fromkeys(
            ["recipients", "lists"], lambda: [person() for _ in range(draw.randrange(3))]
        ),
        **dict.fromkeys(["tags", "interests"], lambda: [text(1) for _ in range(draw.randrange(4))]),
        **dict.fromkeys(["public", "personal"], lambda: draw.random() < 0.6),
        **dict.fromkeys(["deleted", "bulk"], lambda: draw.random() < 0.1),
        "terms": lambda: {
            text(2): draw.choice([0, 1, 128, 10**6]) for _ in range(draw.randrange(4))
        },
        "id": lambda: draw.choice([text(), draw.choice(NUMBERS)]),
        "count": lambda: draw.choice([1, 10**6]),
    }
    required = "sender", "recipients", "user", "other", "url", "file", "public"
    return {
        "type": draw.choice(["email", "email", "chat", "bookmark", "file", "tie", "profile"]),
        "time": draw.choice([0, -0.0, 1e-300, -6e10, 9e10, draw.randrange(400) * DAY]),
        **{
            name: make() for name, make in values.items() if name in required or draw.random() < 0.5
        },
    }


def is_valid(event):
    try:
        decode(json.dumps(event).encode())
    except InvalidEventError:
        return False
    return True


@pytest.mark.parametrize("half_life", [None, 1])
def test_whatever_validates_is_applied_and_every_stage_settles(new_store, play, half_life):
    draw = random.Random(half_life or 0)
    events = list(filter(is_valid, (odd_event(draw) for _ in range(500))))
    assert len(events) > 300
    store = pinned(new_store(half_life=half_life, min_support=2))
    counts = play(store, events).counts
    assert (counts["rejected"], counts["applied"] + counts["repeated"]) == (0, len(events))


def test_the_work_of_an_event_grows_no_faster_than_its_size(store):
    """CPU time at two sizes, not against a clock: 16 times the size would cost 256 if quadratic."""
    worker, draw = Ingest(pinned(store), Identities(store)), random.Random(0)

    def cost(piece, size):
        text = piece * (size // len(piece))
        events = [
            mail("ann", ["bob"], text, subject=text[: size // 8], id=draw.random().hex()),
            dict(type="file", time=0, user="ann", file=f"{piece}{size}", public=True, text=text),
        ]
        started = time.thread_time()
        assert worker.apply([fetch(events)]).counts["applied"] == 2
        return time.thread_time() - started

    pieces = [*PIECES, *("".join(draw.sample(PIECES, 2)) for _ in range(20))]
    steep = [one for one in pieces if cost(one, 64_000) > 0.05 + 64 * cost(one, 4_000)]
    assert steep == []
