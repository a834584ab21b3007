"""What a profile says, on examples small enough to work out by hand."""

import json

import pytest

from tests.propagation.scenario import WORDS, drain
from tiecast.state.profiles import read_popular, read_profiles
from tiecast.streams.export import export_people
from tiecast.streams.replay import settle

GAS, GOLF, LAW = WORDS[:3]


def tie(user, other, count=1):
    return {"type": "tie", "time": 1, "user": user, "other": other, "count": count}


def mail(sender, recipients, terms, time=1):
    return dict(type="email", time=time, sender=sender, recipients=recipients, terms=terms)


def scores(entries, name):
    return {getattr(entry, name): entry.score for entry in entries}


def test_declared_terms_follow_the_papers_equations(new_store, play):
    store = new_store(method="paper")
    counts = "ann bob 1000,ann cy 5,bob cy 1000,cy dee 10,dee eve 40,eve fay 1"
    declared = {"ann": ["gas"], "bob": ["gas", "law"], "fay": ["golf"]}
    play(
        store,
        [tie(a, b, int(count)) for a, b, count in map(str.split, counts.split(","))]
        + [{"type": "profile", "time": 1, "user": u, "interests": t} for u, t in declared.items()],
    )
    expected = {
        "ann": {"gas": 0.5, "law": 0.5},
        "bob": {"gas": 1},
        "cy": {"gas": 0.5601, "law": 0.4095, "golf": 0.0304},
        "dee": {"gas": 0.1402, "law": 0.1025, "golf": 0.7573},
        "eve": {"gas": 0.0200, "law": 0.0176, "golf": 0.9624},
        "fay": {},
    }
    lines = {line["person"]: line for line in export_people(store)}
    assert list(lines) == list(expected)
    for person, terms in expected.items():
        assert lines[person]["inferred_terms"] == pytest.approx(terms, abs=5e-5)
        shown = {one["term"]: one["score"] for one in lines[person]["profile"]["terms"]}
        if person in declared:
            terms = dict.fromkeys(declared[person], 1 / len(declared[person]))
        assert shown == pytest.approx(terms, abs=5e-5)


@pytest.mark.parametrize("method", ["diffusion", "paper"])
def test_bob_gains_what_ann_writes_to_him_about(cli, tmp_path, method):
    texts = "The gas pipelines need inspection.", "Which gas pipelines run west?"
    lines = [
        {"type": "email", "time": time, "sender": "Ann", "recipients": ["Bob"], "text": text}
        for time, text in enumerate(texts)
    ]
    (tmp_path / "two.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    assert cli("replay", "two.jsonl", "--method", method, "--min-writers", "1").exit_code == 0
    bob = json.loads(cli("lookup", "bob", "--json").stdout)
    assert bob["basis"] == "inferred"
    assert {"gas", "pipelines"} <= set(bob["interests"][0]["label"].split(", "))


@pytest.mark.parametrize(("words", "own_share"), [(50, 0.5), (950, 0.95)])
def test_own_interests_count_for_as_much_as_was_written(pinned, feed, words, own_share):
    store = pinned()
    feed(store, [mail("ann", ["bob"], {GAS: words}), mail("bob", ["cy"], {GOLF: 9})])
    feed(store, [mail("dee", [], {LAW: 5}), tie("eve", "fay")])
    settle(store, ["propagate"])
    ann, cy, dee, eve = read_profiles(store, ["ann", "cy", "dee", "eve"])
    assert [one.basis for one in (ann, cy, dee, eve)] == ["blended", "inferred", "own", "popular"]
    assert scores(ann.interests, "label") == pytest.approx({GAS: own_share, GOLF: 1 - own_share})
    assert (scores(ann.own, "label"), scores(ann.inferred, "label")) == ({GAS: 1}, {GOLF: 1})
    assert scores(dee.interests, "label") == {LAW: 1}
    assert scores(eve.interests, "label") == pytest.approx(
        scores(read_popular(store).interests, "label"), abs=1e-6
    )


@pytest.mark.parametrize("method", ["diffusion", "paper"])
def test_tag_topics_reach_three_ties_and_leave_with_their_posts(pinned, feed, start, method):
    store = pinned(method=method, min_support=2)
    drain(stage := start(store))
    posts = [
        {"type": "bookmark", "time": 1, "user": user, "url": f"https://x.org/{page}", "tags": tags}
        for user, tags in {"ann": ["gas", "oil"], "zed": ["golf"]}.items()
        for page in range(2)
    ]
    chain = ["ann", "bob", "cy", "dee", "eve"]
    feed(store, [*posts, *map(tie, chain, chain[1:]), tie("ann", "zed")])
    settle(store, ["tags"])
    drain(stage)
    shown = [scores(one.tag_topics, "tags") for one in read_profiles(store, chain)]
    assert shown[0] == shown[3] == {("gas", "oil"): 1}
    assert list(shown[1]) == [("gas", "oil"), ("golf",)]
    assert shown[4] == {}

    feed(store, [posts[0] | {"time": 2, "deleted": True}])
    settle(store, ["tags"])
    drain(stage)
    shown = [scores(one.tag_topics, "tags") for one in read_profiles(store, chain)]
    assert shown == [{("golf",): 1}] * 3 + [{}] * 2


def test_someone_whose_only_post_went_while_the_stage_was_down_loses_their_profile(pinned, feed):
    store = pinned()
    post = {"type": "bookmark", "time": 1, "user": "ann", "url": "https://x.org", "tags": [GAS]}
    for events, has_profile in ([post], True), ([post | {"time": 2, "deleted": True}], False):
        feed(store, events)
        settle(store, ["propagate"])
        assert (read_profiles(store, ["ann"]) != [None]) == has_profile
