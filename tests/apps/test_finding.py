import random

import networkx as nx
import pytest

from tests.apps.office import (
    CHAIN,
    GAS,
    GOLF,
    LAW,
    OFFICE,
    WORDS,
    add,
    bookmark,
    event,
    names,
    note,
    opened,
    tie,
)
from tiecast.errors import InputError
from tiecast.models.model import Model
from tiecast.streams.export import export


def addresses(items):
    return [item.address for item in items]


def test_who_puts_those_who_wrote_of_it_before_those_who_only_know_them(office):
    assert names(office.who("golf"))[:2] == names(office.who(GOLF))[:2] == ["fay", "eve"]
    assert names(office.who("Pipelines"))[0] == "ann"
    assert office.who("knitting") == office.who("") == []


def test_one_word_or_one_post_makes_nobody_the_expert(client_of):
    events = [note("passer-by", gas=1), note("expert", gas=700, law=300)]
    events += [bookmark("passer-by", "https://x.org/0", "chess")]
    events += [bookmark("expert", f"https://x.org/{n}", ("go", "chess")[n % 2]) for n in range(30)]
    client = client_of(events)
    assert names(client.who(GAS)) == names(client.who("chess")) == ["expert", "passer-by"]


def test_tags_that_the_model_lacks_find_those_who_used_them(client_of):
    posts = [("ann", "c++"), ("ann", "c++"), ("cy", "c++"), ("eve", "webcomic")]
    events = [bookmark(user, f"https://x.org/{at}", tag) for at, (user, tag) in enumerate(posts)]
    client = client_of(OFFICE + events)
    assert sorted(names(client.who("C++"))) == ["ann", "cy"]
    assert names(client.who("webcomic")) == ["eve"]
    assert client.who("webcomic", near="cy")[0].path == ["cy", "dee", "eve"]


@pytest.mark.parametrize("stem_tags", [False, True])
def test_the_user_of_a_rare_tag_comes_before_the_people_of_its_topic(client_of, stem_tags):
    events = [*OFFICE, bookmark("fay", "https://x.org/roofs", "panels")]
    found = client_of(events, stem_tags=stem_tags).who("cheap panels")
    assert names(found) == ["fay", "hal", *names(found)[2:]]
    assert len(set(names(found))) == len(found)


def test_a_declared_term_counts_for_someone_whose_topics_are_unknown(client_of):
    client = client_of([*OFFICE, event("profile", user="gus", interests=["chess"])])
    assert names(client.who("chess")) == ["gus"]
    assert client.why("gus", "chess").own == 1


def test_declared_terms_are_found_without_a_model(client_of):
    client = client_of(CHAIN, model=Model.untrained())
    assert names(client.who("law"))[0] == "bob"
    assert names(client.similar("ann"))[0] in ("bob", "cy")
    assert client.recommend("ann") == client.topics() == []
    assert [one.index for one in client.rank("fay", ["golfer", "Golf!"])] == [1, 0]


def test_near_gives_the_path_for_an_introduction(office):
    found = office.who(GAS, near="dee")
    ann = next(match for match in found if match.person == "ann")
    assert ann.path == ["dee", "cy", "bob", "ann"]
    assert next(match for match in found if match.person == "hal").path is None
    assert "dee" not in names(found)


def test_near_divides_each_score_by_the_papers_distance(client_of):
    draw = random.Random(1)
    events = [tie(f"p{n // 2}", f"p{draw.randrange(60)}", draw.randint(1, 99)) for n in range(120)]
    events += [note(f"p{n}", **{draw.choice(WORDS): 500}) for n in range(60)]
    client = client_of(events)
    graph = nx.DiGraph()
    for one in export(client.store, "ties"):
        graph.add_edge(one["person"], one["other"], weight=1 / one["strength"])
    found = [
        match for at in range(0, 60, 3) for match in client.who(LAW, near="p0", limit=3, offset=at)
    ]
    assert sorted(names(found)) == sorted(set(names(client.who(LAW, limit=99))) - {"p0"})
    lengths = [
        min((nx.path_weight(graph, path, "weight") for path in paths), default=float("inf"))
        for paths in (nx.all_simple_paths(graph, "p0", one, cutoff=3) for one in names(found))
    ]
    assert [match.distance or float("inf") for match in found] == pytest.approx(lengths, abs=1e-4)
    plain = {match.person: match.score for match in client.who(LAW, limit=99)}
    weighed = [plain[one] / min(far, 12) for one, far in zip(names(found), lengths, strict=True)]
    assert [match.score for match in found] == pytest.approx(sorted(weighed)[::-1], abs=1e-4)


def test_pages_are_cut_from_one_list_however_deep(client_of):
    draw = random.Random(2)
    client = client_of(
        [note(f"p{n}", gas=draw.randint(5, 20), law=draw.randint(5, 20)) for n in range(300)]
    )
    whole = client.who("gas law", limit=1_000)
    assert len(set(names(whole))) == len(whole) == 300
    assert [match.score for match in whole] == sorted((m.score for m in whole), reverse=True)
    assert [
        m for at in range(0, 300, 70) for m in client.who("gas law", limit=70, offset=at)
    ] == whole


def test_similar_people_are_found_in_a_crowd(client_of):
    draw = random.Random(3)
    crowd = [
        note(f"p{n}", **{w: draw.randint(1, 99) for w in draw.sample(WORDS, 3)}) for n in range(500)
    ]
    twins = [note(one, gas=50, law=30, golf=15, solar=5) for one in ("castor", "pollux")]
    found = client_of(crowd + twins).similar("castor")
    assert (found[0].person, found[0].score) == ("pollux", pytest.approx(1, abs=0.03))
    assert len(found) == 10
    assert "castor" not in names(found)


def test_recommendations_are_public_unseen_and_titled(office):
    assert set(addresses(office.recommend("cy", limit=3))) == {
        *("https://x.org/pipes", "https://x.org/prices", "contract.docx")
    }
    first, *others = office.recommend("ann")
    assert (first.kind, first.title, first.topic) == ("page", "Gas prices", GAS)
    assert addresses(others) == ["contract.docx"]
    assert addresses(office.items(GAS)) == ["https://x.org/pipes", "https://x.org/prices"]


def test_what_is_deleted_made_private_or_seen_is_no_longer_recommended(client_of):
    client = client_of(OFFICE)
    add(client.store, [opened("bob", "contract.docx", public=False)])
    add(client.store, [bookmark("bob", "https://x.org/prices", "", deleted=True)])
    assert addresses(client.recommend("cy")) == ["https://x.org/pipes", "https://x.org/tees"]
    add(client.store, [bookmark("cy", "https://x.org/pipes", "gas")])
    assert addresses(client.recommend("cy")) == ["https://x.org/tees"]


def test_rank_orders_the_callers_texts(office):
    texts = ["Lunch on Friday", "A new tee", "Pipeline outage", ""]
    assert office.rank("ann", texts)[0].text == "Pipeline outage"
    assert [one.index for one in office.rank("fay", texts)] == [1, 0, 2, 3]
    assert office.rank("ann", []) == []
    for excess in "one string", ["x"] * 10_001:
        with pytest.raises(InputError):
            office.rank("ann", excess)


def test_a_forgotten_person_is_in_no_answer(client_of):
    client = client_of(OFFICE)
    add(client.store, [event("forget", user="bob")])
    assert "bob" not in client.names() + names(client.who(GAS)) + names(client.similar("cy"))
    assert addresses(client.items(GAS)) == ["https://x.org/pipes"]
