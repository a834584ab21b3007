import math
import random

import pytest

from tests.apps.office import (
    CHAIN,
    GAS,
    GOLF,
    LAW,
    OFFICE,
    SOLAR,
    WORDS,
    add,
    event,
    names,
    note,
    tie,
)
from tiecast import Client, NotFoundError
from tiecast.queries.results import Link, Tie
from tiecast.streams.export import export


def test_ties_have_the_papers_strengths_from_the_askers_side(office):
    assert office.ties("ann") == [Tie("bob", 1, 1000, 600, 400), Tie("cy", 0.333333, 5, 5, 0)]
    assert office.ties("ann", offset=1) == office.ties("ann")[1:]
    assert office.ties("hal") == office.ties("ann", offset=2) == []
    assert office.network("cy").links == [Link("ann", "bob", 1000)]


def test_shares_and_paths_follow_the_papers_distances(client_of):
    why = client_of(CHAIN, method="paper").why("cy", "Gas")
    ann, bob = math.exp(-2), math.exp(-1)
    assert [(one.path, one.share) for one in why.sources] == [
        (["bob", "cy"], pytest.approx(bob / (ann + bob), abs=1e-6)),
        (["ann", "bob", "cy"], pytest.approx(ann / (ann + bob), abs=1e-6)),
    ]
    assert (why.term, why.own, why.popular, why.others) == ("gas", 0, 0, 0)


def test_the_subject_may_be_a_topic_a_term_words_or_the_strongest(office):
    assert office.why("eve").topic == office.why("eve", "tees").topic == GOLF
    assert names(office.why("eve", GOLF).sources) == ["fay"]
    assert (office.why("bob", "law").term, office.why("bob", "law").own) == ("law", 1)
    nothing = office.why("eve", "knitting")
    assert (nothing.own, nothing.popular, nothing.others, nothing.sources) == (0, 0, 0, [])
    with pytest.raises(NotFoundError, match="topic 9"):
        office.why("eve", 9)


@pytest.mark.parametrize("method", ["paper", "diffusion"])
def test_the_parts_are_those_of_the_exported_vectors(client_of, method):
    draw = random.Random(5)
    events = [tie(f"p{draw.randrange(30)}", f"p{draw.randrange(30)}", 1 + n) for n in range(50)]
    events += [note(f"p{n}", **dict.fromkeys(draw.sample(WORDS, 3), 9 + n)) for n in range(10)]
    client = client_of(events, method=method, tolerance=0)
    tied = {(one["person"], one["other"]) for one in export(client.store, "ties")}
    for line in export(client.store, "people"):
        profile = client.person(line["person"])
        for at, interest in enumerate(profile.interests):
            why = client.why(line["person"], interest.topic, limit=3)
            given = sum(source.share for source in why.sources)
            assert why.own + why.popular + why.others + given == pytest.approx(1, abs=1e-5)
            if profile.own_parts:
                assert why.own * interest.score == pytest.approx(profile.own_parts[at], abs=1e-3)
            for source in why.sources:
                assert (source.path[0], source.path[-1]) == (source.person, line["person"])
                assert len(set(source.path)) == len(source.path) <= 4
                assert set(zip(source.path, source.path[1:], strict=False)) <= tied


def test_a_long_lived_client_answers_as_a_new_one(client_of):
    client = client_of(OFFICE)
    histories = [
        [tie("hal", "cy", 30), note("eve", law=50)],
        [tie(f"new{n}", "dee") for n in range(40)] + [note("new7", solar=80)],
        [event("forget", user="bob")],
    ]
    for events in histories:
        client.who(GAS, near="dee")
        add(client.store, events)
        with Client(client.url, client.namespace) as new:
            for topic in GAS, LAW, SOLAR:
                assert client.why("dee", topic) == new.why("dee", topic)
                paths = [
                    sorted((m.distance or 0, m.person, m.path) for m in matches)
                    for matches in (one.who(topic, near="dee", limit=99) for one in (client, new))
                ]
                assert paths[0] == paths[1]
    assert names(client.why("dee", LAW).sources) == ["eve"]
