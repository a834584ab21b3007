"""Mail as it is: wide, sent through lists, and of every age."""

import random

import pytest

from tests.core.history import DAY, MODEL, WORDS, expected_summary, ingest, mail, pinned, summary
from tests.core.test_ingest import assert_close
from tiecast.state.network import read_network
from tiecast.state.own import read_cells
from tiecast.state.people import count_people, read_people
from tiecast.state.samples import read_sampled_mail
from tiecast.state.tallies import read_today
from tiecast.state.ties import read_contacts, read_days_of
from tiecast.streams.export import export
from tiecast.streams.ingest.omissions import describe

CROWD = [f"p{number}" for number in range(21)]


def test_wide_mail_is_its_senders_content_and_a_tie_only_to_whom_it_answers(store):
    ingest(pinned(store), [mail("ann", CROWD, "gas"), mail("bob", CROWD, "golf", replies_to="ann")])
    assert summary(store)["own"] == {"ann": [1, 0, 0, 0], "bob": [0, 1, 0, 0]}
    assert summary(store)["ties"] == {("ann", "bob"): 1, ("bob", "ann"): 1}
    assert (read_people(store, "ties"), count_people(store)) == (["ann", "bob"], 23)


def test_a_reply_is_one_tie_whether_or_not_it_is_addressed_to_whom_it_answers(store):
    replies = [mail("ann", ["bob"], replies_to="bob"), mail("ann", [], replies_to="Bob")]
    ingest(store, [*replies, mail("ann", [], replies_to="ann")])
    assert summary(store)["ties"] == {("ann", "bob"): 2, ("bob", "ann"): 2}


LIST_MAIL = [
    mail("ann", ["bob", "gas@x.org", "golf@lists.x.org"], "gas"),
    mail("cyd", ["gas@x.org"], "golf", replies_to="ci@x.org"),
    mail("bob", ["ann"], "gas", lists=["gas@x.org"]),
    mail("ci@x.org", ["cyd"], "violin", lists=["ci@x.org"], bulk=True),
    # People after all: one writes, and one has a role.
    mail("ann", ["avi@lists.x.org", "dee@x.org"], "gas", lists=["bob"]),
    mail("avi@lists.x.org", [], "lawsuit"),
    mail("bob", [], lists=["dee@x.org"]),
    dict(type="profile", time=0, user="dee@x.org", role="manager"),
]


@pytest.mark.parametrize("seed", range(3))
def test_lists_and_robots_are_no_people_in_any_order(new_store, play, seed):
    at_once, one_by_one = (pinned(new_store(tolerance=0)) for _ in "ab")
    play(at_once, LIST_MAIL)
    for event in LIST_MAIL if seed == 0 else random.Random(seed).sample(LIST_MAIL, len(LIST_MAIL)):
        play(one_by_one, [event])
    people = ["ann", "avi@lists.x.org", "bob", "cyd", "dee@x.org"]
    assert read_people(one_by_one) == read_people(at_once) == people
    assert count_people(one_by_one) == 5
    assert list(read_contacts(one_by_one, "ann", 0)) == ["avi@lists.x.org", "bob", "dee@x.org"]
    assert summary(one_by_one) == summary(at_once)
    published = [
        {line["person"]: line["profile"]["interests"] for line in export(store, "people")}
        for store in (at_once, one_by_one)
    ]
    assert published[0] == published[1]
    assert one_by_one.redis.keys(one_by_one.keys.public("person", "gas@*")) == []


def test_a_running_service_withdraws_the_profile_of_an_address_that_proves_a_list(store, play):
    key = store.keys.public("person", "gas@x.org")
    play(pinned(store), LIST_MAIL[:1])
    assert store.redis.exists(key)
    play(store, LIST_MAIL[2:3])
    assert not store.redis.exists(key)
    play(store, [dict(type="profile", time=0, user="gas@x.org", role="manager")])
    assert b"gas" in store.redis.get(key).partition(b"interests")[2]


def test_all_that_is_left_out_is_counted_by_its_cause(new_store):
    store = new_store(member_domains=["x.org"])
    events = [
        mail("ann", ["bob"], "gas", bulk=True),
        mail("no-reply@x.org", ["bob"], "gas"),
        mail("eve@y.org", ["bob"], "gas"),
        dict(type="forget", time=0, user="fay"),
        mail("fay", ["bob"], "gas"),
        mail("ann", CROWD, "gas"),
        mail("ann", ["gas@lists.x.org"], "> gas"),
        mail("ann", ["bob"], "chemotherapy"),
        dict(type="bookmark", time=0, user="ann", url="u", public=False),
    ]
    counts = ingest(store, events).counts
    causes = "bulk automatic outsider blocked wide lists wordless sensitive not_public".split()  # noqa: SIM905
    assert {cause: counts[cause] for cause in causes} == dict.fromkeys(causes, 1)
    lines = describe(counts, store.settings)
    assert len(lines) == len(causes)
    assert any("over 20 recipients" in line and "max_recipients" in line for line in lines)


def test_the_sample_tells_public_mail_from_private(store):
    ingest(store, [mail("ann", [], "gas", public=True), mail("bob", [], "gas")])
    samples = read_sampled_mail(store, [("ann", 0), ("bob", 0)])
    assert [[one.public for one in some] for some in samples] == [[True], [False]]


@pytest.mark.parametrize("shuffled", [False, True])
def test_old_days_are_folded_and_still_fade_as_they_would_have(new_store, shuffled):
    draw = random.Random(0)
    events = [
        mail(sender, ["bob"], draw.choice(WORDS), day * DAY, bulk=False)
        for day in range(400)
        for sender in ("ann", "cyd")
        if sender == "ann" or day < 100
    ]
    store = pinned(new_store(half_life=60))
    ingest(store, draw.sample(events, len(events)) if shuffled else events, 25)
    assert len(read_cells(store, ["ann"])[0]) < 50
    assert len(read_days_of(store, "ann")["ann", "bob"]) < 50
    assert_close(summary(store), expected_summary(events, read_today(store), 60))
    # Cyd's sample holds all her mail, so under a new model nothing is lost or counted twice.
    stored, again = read_network(store).own, read_network(store, MODEL.topics).own
    assert again.sums[0].toarray()[2] == pytest.approx(stored.sums[0].toarray()[2], rel=1e-3)
    assert again.words() == pytest.approx(stored.words(), rel=1e-3)
