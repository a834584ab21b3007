from datetime import UTC, datetime

import pytest

from tests.apps.office import MODEL, WORDS, add, bookmark, event, opened, tie
from tests.apps.test_catalogue import post
from tiecast import Client
from tiecast.errors import InputError
from tiecast.models.model import Model
from tiecast.models.topics.topic_model import TopicModel
from tiecast.state.items import item_id
from tiecast.state.model_keys import adopt
from tiecast.streams.catalogue import stage
from tiecast.streams.replay import settle

DAY = 86_400
LIBRARY = [
    *(bookmark(user, "knots", "sailing", title="Knots") for user in ("ann", "bob")),
    bookmark("bob", "bread", "baking"),
    bookmark("cy", "tides", "sailing tides"),
    bookmark("dee", "chess", "chess"),
    opened("eve", "minutes.odt"),
    tie("sam", "eve"),
    tie("zed", "yan"),
]


def why(items):
    return {one.address: one.reasons[0].text for one in items}


def test_words_holders_and_contacts_each_bring_an_item_and_say_so(client_of):
    client = client_of(LIBRARY)
    assert why(client.recommend("ann")) == {
        "bread": "bookmarked by people who share “Knots”",
        "tides": "about sailing",
    }
    assert why(client.recommend("sam")) == {"minutes.odt": "opened by a contact"}
    [first] = client.recommend("zed", limit=1)
    assert (first.address, first.holders, first.reasons[0].signal) == ("knots", 2, "popular")


def test_an_app_that_may_not_read_ties_is_served_by_the_inferred_profile(client_of, redis_url):
    client = client_of([*LIBRARY, tie("kim", "ann"), bookmark("ann", "sails", "sailing")])
    rights = "+select", "+get", "+hget", "+hmget", "+zrange", "+zmscore", "+zcard"
    keys = (f"%R~{client.namespace}:{key}" for key in ("about", "person:*", "items:*", "seen:*"))
    client.store.redis.execute_command("ACL", "SETUSER", "reader", "on", ">x", *rights, *keys)
    with Client(redis_url.replace("//", "//reader:x@"), client.namespace) as app:
        found = app.recommend("kim")
    assert why(found) == dict.fromkeys(["knots", "sails", "tides"], "about sailing")
    assert found == client.recommend("kim", use_ties=False) != client.recommend("kim")


def test_a_digest_comes_from_public_threads_alone(client_of):
    now = 1_700_000_000
    client = client_of(
        [
            post("ann", "t1", "Linker scripts", time=now - 90 * DAY),
            post("bob", "t2", "Linker warnings", time=now - 60 * DAY),
            post("dee", "t3", "Re: Linker errors", time=now),
            post("cy", "t3", "Linker errors", time=now - DAY),
            post("cy", "t4", "Linker gossip", time=now, public=False),
            bookmark("bob", "manual", "linker", time=now),
        ]
    )
    threads = client.recommend("ann", kind="thread")
    assert [(one.title, one.holders) for one in threads] == [
        ("Linker errors", 2),
        ("Linker warnings", 1),
    ]
    for since in now, "2023-11-14", datetime.fromtimestamp(now, UTC), datetime(2023, 11, 14):
        assert set(why(client.recommend("ann", since=since))) == {"t3", "manual"}
    assert set(why(client.recommend("ann", exclude=["t3", "manual"]))) == {"t2"}


def test_what_is_dismissed_or_hidden_stays_out_until_it_is_restored(client_of):
    client = client_of(LIBRARY)
    add(client.store, [event("preference", user="ann", dismiss=["bread"])])
    assert list(why(client.recommend("ann"))) == ["tides"]
    add(client.store, [event("preference", user="ann", hide=["Sail"], restore=["bread"])])
    add(client.store, [bookmark("cy", "masts", "sailing")])
    found = client.recommend("ann")
    assert set(why(found)) == {"bread", "chess", "minutes.odt"}
    assert {reason.signal for one in found for reason in one.reasons} == {"popular"}
    readable = client.store.redis.zrange(client.store.keys.public("items:unwanted:ann"), 0, -1)
    assert readable == [item_id("page:knots").encode()]
    add(client.store, [event("preference", user="ann", reset=["sail"])])
    assert set(why(client.recommend("ann"))) == {"bread", "tides", "masts"}


def test_an_empty_answer_names_its_cause(client_of):
    assert "--public" in client_of([tie("ann", "bob")]).recommend("ann").cause
    client = client_of([bookmark("ann", "a", "x"), bookmark("bob", "b", "x")])
    assert client.recommend("ann").cause is None
    assert "no files, only pages" in client.recommend("ann", kind="file").cause
    assert "the newest is of 2023-11-14" in client.recommend("ann", since=2e9).cause
    assert "already holds" in client.recommend("ann", exclude=["b"]).cause
    assert "offset" in client.recommend("ann", offset=5).cause
    for wrong in {"kind": "book"}, {"since": "today"}, {"since": float("nan")}, {"exclude": "b"}:
        with pytest.raises(InputError):
            client.recommend("ann", **wrong)


def test_pages_add_up_to_one_list_of_everything_that_matches(client_of):
    client = client_of([bookmark(f"p{n % 50}", f"u{n}", f"gas t{n % 7}") for n in range(600)])
    whole = client.recommend("p0", limit=1_000)
    assert len(why(whole)) == len(whole) == 588
    assert [one.score for one in whole] == sorted((one.score for one in whole), reverse=True)
    assert client.recommend("p0", limit=200, offset=90) == whole[90:290]


def test_no_step_of_a_change_of_model_empties_the_answer(client_of, monkeypatch):
    monkeypatch.setattr(stage, "_PER_COMMIT", 1)
    client, answers = client_of([bookmark(user, user, "gas") for user in ("ann", "bob")]), []
    model = Model(TopicModel(WORDS, MODEL.topics.counts[:, ::-1]), MODEL.weights)
    client.store.atomically(lambda transaction: adopt(transaction, model, pinned=True))
    settle(client.store, on_progress=lambda _: answers.append(*why(client.recommend("ann"))))
    assert answers == ["bob"] * max(len(answers), 5)
