"""What people hide, confirm or declare, and what senders whom nobody answers pass on."""

import pytest
from scipy import sparse

from tests.propagation.scenario import WORDS, drain
from tests.propagation.test_profiles import GAS, GOLF, LAW, mail, scores, tie
from tiecast.models.model import Model
from tiecast.models.propagation.weights import Weights
from tiecast.models.topics.topic_model import TopicModel
from tiecast.state.model_keys import adopt
from tiecast.state.profiles import read_popular, read_profiles
from tiecast.streams.export import export_people


def choose(user, time=1, **choices):
    return {"type": "preference", "time": time, "user": user, **choices}


def declare(user, *interests, time=1):
    return {"type": "profile", "time": time, "user": user, "interests": interests}


def labels(store, *people):
    return [set(scores(one.interests, "label")) for one in read_profiles(store, people)]


@pytest.mark.parametrize("method", ["diffusion", "paper"])
def test_a_hidden_interest_neither_shows_nor_spreads_under_any_model(pinned, feed, start, method):
    store = pinned(method=method)
    feed(store, [mail("ann", ["bob"], {GAS: 50, GOLF: 50}), tie("bob", "cy")])
    feed(store, [declare("ann", GOLF, "chess")])
    drain(stage := start(store))
    assert labels(store, "ann", "bob") == [{GAS, GOLF}] * 2

    feed(store, [choose("ann", hide=[GOLF]), choose("cy", hide=[GAS, "chess"])])
    backwards = TopicModel(WORDS[::-1], sparse.eye_array(len(WORDS), format="csr"))
    for _ in range(2):
        drain(stage)
        assert labels(store, "ann", "bob", "cy") == [{GAS}, {GAS}, set()]
        terms = [
            set(scores(one.terms, "term")) for one in read_profiles(store, ["ann", "bob", "cy"])
        ]
        assert terms == [{"chess"}, {"chess"}, set()]
        ann, bob, cy = export_people(store)
        assert GOLF not in repr([ann, bob, read_popular(store)])
        assert (len(ann["own"]), cy["inferred"], cy["inferred_terms"]) == (1, {}, {})
        store.atomically(lambda transaction: adopt(transaction, Model(backwards, Weights())))

    feed(store, [choose("ann", time=2, reset=[GOLF])])
    drain(stage)
    assert labels(store, "ann", "bob") == [{GAS, GOLF}] * 2


def test_a_confirmed_interest_shows_whatever_the_evidence(pinned, feed, start):
    store = pinned()
    feed(store, [mail("ann", ["bob"], dict.fromkeys(WORDS[5:20], 9))])
    feed(store, [choose("ann", confirm=[LAW]), choose("newcomer", confirm=[GOLF])])
    drain(start(store))
    ann, bob, newcomer = labels(store, "ann", "bob", "newcomer")
    assert (LAW in ann, len(ann), LAW in bob, newcomer) == (True, 10, False, {GOLF})


def test_a_sensitive_declaration_stays_with_its_person(pinned, feed, start):
    store = pinned()
    feed(store, [declare("ann", "diabetes", "chess"), declare("cy", "diabetes")])
    feed(store, [tie("ann", "bob"), tie("cy", "bob")])
    drain(start(store))
    profiles = [*read_profiles(store, ["ann", "cy", "bob"]), read_popular(store)]
    terms = [set(scores(one.terms, "term")) for one in profiles]
    assert terms == [{"chess", "diabetes"}, {"diabetes"}, {"chess"}, {"chess"}]
    assert "diabetes" not in repr([line["inferred_terms"] for line in export_people(store)])


def test_a_term_that_nobody_holds_leaves_every_profile_however_small(pinned, feed, start):
    store = pinned(tolerance=0.5)
    feed(store, [tie("ann", "bob", 900), tie("bob", "cy"), tie("cy", "dee"), tie("dee", "eve")])
    feed(store, [declare("ann", "chess"), declare("eve", "zither")])
    drain(stage := start(store))
    assert "zither" in repr(read_profiles(store, ["bob"]))
    feed(store, [declare("eve", time=2)])
    drain(stage)
    assert "zither" not in repr([read_profiles(store, ["bob", "cy", "dee"]), read_popular(store)])


def test_senders_whom_nobody_answers_pass_on_next_to_nothing(pinned, feed, start):
    store, staff = pinned(), [f"p{number}" for number in range(20)]
    feed(store, [mail("ann", staff[:10], {GAS: 200}), mail("bob", staff[10:], {GAS: 200})])
    feed(store, [tie(staff[0], "ann"), tie(staff[10], "bob")])
    feed(store, [mail(f"spam{n % 3}", staff[n % 2 :: 2], {GOLF: 90}, n) for n in range(225)])
    drain(stage := start(store))
    for profile in *read_profiles(store, staff), read_popular(store):
        assert scores(profile.interests, "label")[GOLF] < 0.1

    feed(store, [tie(one, "spam0") for one in staff[:2]])
    drain(stage)
    assert scores(read_popular(store).interests, "label")[GOLF] > 0.3
