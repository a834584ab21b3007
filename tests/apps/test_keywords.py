"""Keywords as apps meet them, under the default privacy rules."""

import random
from contextlib import closing
from datetime import datetime

import pytest

from tests.apps.office import GAS, GOLF, MODEL, add, bookmark, build, event, names, opened, tie
from tests.core.history import ingest
from tiecast import Client, NotAllowedError
from tiecast.errors import InputError
from tiecast.models.model import Model
from tiecast.models.topics.topic_model import TopicModel
from tiecast.state import messages
from tiecast.state.keywords import index
from tiecast.state.keywords.shown import read_people_with_keywords, read_profile_keywords
from tiecast.state.model_keys import adopt
from tiecast.state.store_settings import StoreSettings
from tiecast.streams.keywords import mirror
from tiecast.streams.keywords.stage import Keywords
from tiecast.streams.replay import settle

DEFAULT = {"min_writers": StoreSettings().min_writers}
CROWD = [f"staff{n}@corp.org" for n in range(12)]
LONG_AGO, DAY = 1_600_000_000, 86_400


def mail(sender, recipients, text, **fields):
    return event("email", sender=sender, recipients=recipients.split(), text=text, **fields)


def each(sender, recipients, text, **fields):
    return [mail(sender, one, text, **fields) for one in recipients.split()]


def prefer(user, **choices):
    return event("preference", user=user, **choices)


def keywords(client, person):
    return [one.keyword for one in client.person(person).keywords]


# Everyone in the crowd uses these words once, so they are wide, and are nobody's keywords.
WIDE = [
    mail(one, other, "turbine kayak ledger golf")
    for one, other in zip(CROWD, CROWD[1:] + CROWD[:1], strict=True)
]
FIRM = [
    *WIDE,
    *each("ann@corp.org", "a b c d e", "turbine"),
    *each("bob@lab.corp.org", "a b c", "turbines ledger", time=LONG_AGO),
    *each("cy@other.org", "a b", "kayak"),
    *[mail("cy@other.org", "a", "kayak golf") for _ in range(9)],
    mail("dee", "a b c d", "kayak"),
    *[mail(one, "quiet", "ledger") for one in CROWD[:3]],
    *each("eve", "a b c d", "zymurgy"),
    mail("fay", "gus", "zymurgy", public=True),
    bookmark("hal", "https://x.org/1", "orchids diabetes"),
    opened("hal", "moss.txt", text="moss"),
    bookmark("ida", "https://x.org/2", "orchids", public=False, personal=True),
    tie("newcomer", "ann@corp.org"),
    event("profile", user="bob@lab.corp.org", role="manager"),
]


@pytest.fixture(scope="module")
def firm(redis_url):
    build(redis_url, "firm", FIRM, **DEFAULT).close()
    with Client(redis_url, "firm") as client:
        yield client


def test_a_private_word_needs_several_messages_with_three_people(firm):
    assert names(firm.who("turbines")) == ["ann@corp.org", "bob@lab.corp.org"]
    # cy wrote it often to two people, and dee once to four. Only a, who got all that, has it.
    assert names(firm.who("kayak")) == ["a"]
    assert keywords(firm, "cy@other.org") == keywords(firm, "dee") == []
    assert firm.why("cy@other.org", "kayak").evidence == []
    assert firm.rank("cy@other.org", ["kayak"])[0].keywords == []


def test_a_word_that_is_nobodys_keyword_is_answered_by_its_topic(firm):
    found = firm.who("golf")
    assert names(found) == names(firm.who(GOLF)) != []
    assert {(one.topic, one.written) for match in found for one in match.evidence} == {(GOLF, 0)}


def test_a_public_use_shows_its_writer_and_unlocks_nothing(firm):
    assert names(firm.who("zymurgy")) == ["fay"]
    assert keywords(firm, "eve") == keywords(firm, "gus") == []
    assert sorted(keywords(firm, "hal")) == ["moss", "orchids"]
    assert names(firm.who("orchid")) == ["hal"]
    assert firm.who("diabetes") == firm.who("knitting") == []


def test_private_uses_add_nothing_to_a_public_one_unless_they_qualify(client_of):
    public = [*WIDE, mail("ann", "", "kayak", public=True, time=LONG_AGO)]
    client = client_of([*public, *each("ann", "a b a b", "kayak")], **DEFAULT)
    [[evidence]] = [match.evidence for match in client.who("kayak")]
    assert (evidence.written, evidence.last) == (1, "2020-09-13")


def test_a_match_says_why(firm):
    [first] = firm.who("Our turbine ledgers", role="manager")
    assert sum(one.share for one in first.evidence) == pytest.approx(1)
    assert {(one.keyword, one.written, one.received, one.last) for one in first.evidence} == {
        ("turbine", 3, 0, "2020-09-13"),
        ("ledgers", 3, 0, "2020-09-13"),
    }
    why = firm.why("quiet", "ledger")
    assert (why.label, why.topic, why.own, why.evidence[0].received) == ("ledger", None, 1, 3)
    assert firm.who("moss")[0].evidence[0].saved == 1


def test_who_can_be_limited(firm):
    ann, bob = ["ann@corp.org"], ["bob@lab.corp.org"]
    for since in "2021-01-01", datetime(2021, 1, 1), LONG_AGO + DAY:
        assert names(firm.who("turbine", since=since)) == ann
    assert names(firm.who("turbine", role="manager")) == bob
    assert names(firm.who("turbine", domain="@LAB.corp.org")) == bob
    assert names(firm.who("turbine", domain="corp.org")) == ann + bob
    assert names(firm.who("turbine", domain="rp.org")) == names(firm.who("turbine", among=[])) == []
    assert names(firm.who("turbine", among=["Bob@lab.corp.org", "dee", "nobody"])) == bob
    for wrong in {"since": "soon"}, {"role": "boss"}, {"among": "ann"}:
        with pytest.raises(InputError):
            firm.who("turbine", **wrong)


def test_contacts_keywords_order_texts_and_are_shown_for_nobody(firm):
    texts = ["Lunch", "The turbine hall"]
    best = firm.rank("newcomer", texts)[0]
    assert (best.index, best.keywords) == (1, [])
    assert firm.rank("newcomer", texts, use_ties=False)[0].index == 0
    assert firm.rank("ann@corp.org", texts)[0].keywords == ["turbine"]
    assert keywords(firm, "newcomer") == []


def test_a_stranger_gets_the_popular_order(office):
    texts = ["Lunch", "Gas"]
    assert office.rank("stranger", texts) == office.rank(None, texts)
    assert [one.index for one in office.rank(None, texts)] == [1, 0]


def test_rank_folds_near_copies(firm):
    texts = [f"[PATCH v{n} 03/28] turbine: add shadow stack support" for n in (21, 22, 23)]
    texts += ["turbine: remove the ledger", "", ""]
    folded = firm.rank("ann@corp.org", texts, fold=True)
    assert sorted(sorted([one.index, *one.copies]) for one in folded) == [[0, 1, 2], [3], [4], [5]]


def test_similar_people_share_keywords(firm):
    best = firm.similar("ann@corp.org")[0]
    assert best.person == "bob@lab.corp.org"
    assert firm.similar("quiet")[0].shared == ["ledger"]


def test_short_terms_are_found(client_of):
    texts = {"ann": "5G rollout", "bob": "statistics in R", "cy": "io_uring and .NET"}
    client = client_of([mail(one, "", text) for one, text in texts.items()])
    found = [names(client.who(word)) for word in ("5g", "R", ".NET", "io_uring")]
    assert found == [["ann"], ["bob"], ["cy"], ["cy"]]


def test_people_have_their_say(client_of):
    client = client_of(FIRM, **DEFAULT)
    add(client.store, [prefer("ann@corp.org", hide=["turbines"], confirm=["chess"])])
    add(client.store, [prefer("bob@lab.corp.org", findable=False), prefer("hal", hide=["moss"])])
    assert client.who("turbine") == client.who("moss") == []
    assert keywords(client, "ann@corp.org") == ["chess"]
    assert client.who("chess")[0].evidence[0].declared
    assert client.rank("newcomer", ["Lunch", "turbine"])[0].index == 0
    assert "bob@lab.corp.org" not in names(client.similar("quiet", limit=99))
    assert "ledger" in keywords(client, "bob@lab.corp.org")


def test_a_word_that_rested_on_someone_goes_when_they_are_forgotten(client_of):
    writers = CROWD[: DEFAULT["min_writers"]]
    events = [one for who in writers for one in each(who, f"{who}1 {who}2 {who}3", "turbine")]
    client = client_of(events, **DEFAULT)
    assert sorted(names(client.who("turbine"))) == writers
    add(client.store, [event("forget", user=writers[0])])
    assert client.who("turbine") == keywords(client, writers[1]) == []
    assert index.scan_frequencies(client.store) == {}


def test_mail_from_senders_whom_nobody_answers_is_no_interest(client_of):
    client = client_of([mail(f"spam{n}", "ann", "casino") for n in range(9)])
    assert keywords(client, "ann") == [one.keyword for one in client.popular().keywords] == []


def test_who_answers_throughout_a_change_of_model(client_of):
    client = client_of([mail("ann", "bob", "gas pipeline"), tie("bob", "cy")])
    old = MODEL.topics
    new = Model(TopicModel(old.words, old.counts * 2), MODEL.weights)
    client.store.atomically(lambda transaction: adopt(transaction, new, pinned=True))
    for stage in "train", "keywords", "propagate", "catalogue":
        for about in "gas", GAS:
            assert "ann" in names(client.who(about))
            assert "ann" in names(client.who(about, near="cy"))
        assert client.why("cy", GAS).topic == GAS
        settle(client.store, [stage])


def test_an_app_may_ask_by_words_but_not_by_role(firm):
    admin, user = firm.store.redis, "keywords-app"
    rights = ["+@read", "+ping", "+select", "+client", "+hello"]
    rights += [f"%R~firm:{keys}" for keys in ("[^s]*", "state:model")]
    admin.execute_command("ACL", "SETUSER", user, "on", ">x", *rights)
    scheme, _, rest = firm.url.partition("://")
    with Client(f"{scheme}://{user}:x@{rest.rpartition('@')[2]}", "firm") as app:
        assert app.who("turbine") == firm.who("turbine")
        assert app.rank("newcomer", ["Lunch", "turbine"])[0].index == 0
        with pytest.raises(NotAllowedError):
            app.who("turbine", role="manager")
    admin.acl_deluser(user)


@pytest.mark.parametrize("seed", range(2))
def test_small_steps_in_any_order_give_what_one_batch_does(client_of, monkeypatch, seed):
    """With windows, blocks and the table all so small that each overflows."""
    monkeypatch.setattr(messages, "_LONGEST_WINDOW", 8)
    monkeypatch.setattr(messages, "_SHORTEST_WINDOW", 4)
    monkeypatch.setattr(messages, "_MESSAGES_FOR_LONGEST_WINDOW", 250)
    monkeypatch.setattr(index, "BLOCK", 4)
    monkeypatch.setattr(mirror, "_LEAST_WASTE", 0)
    draw, words = (
        random.Random(seed),
        ["gas", "law", "golf", "kayak", "kayaks", "moss", "turbine", "ledger", "valve"],
    )

    def some_mail():
        people, text = (
            draw.sample(CROWD, draw.randint(1, 5)),
            draw.choices(words, range(9, 0, -1), k=2),
        )
        time, public = LONG_AGO + draw.randrange(200) * DAY, draw.random() < 0.1
        return mail(people[0], " ".join(people[1:]), ", ".join(text), time=time, public=public)

    def dump(store):
        people = ["", *read_people_with_keywords(store)]
        return index.export_index(store), people, read_profile_keywords(store, people)

    events = [some_mail() for _ in range(300)]
    events += [bookmark(draw.choice(CROWD), f"u{n % 4}", draw.choice(words)) for n in range(12)]
    events += [opened(draw.choice(CROWD), "f", text=draw.choice(words)) for _ in range(5)]
    batch, live = (client_of([], min_writers=3).store for _ in range(2))
    ingest(batch, events)
    settle(batch, ["keywords"])
    draw.shuffle(events)
    with closing(Keywords(live)) as stage:
        stage.claim()
        for start in range(0, len(events), 9):
            ingest(live, events[start : start + 9])
            stage.step()
        while stage.step():
            pass
    assert len(dump(batch)[1]) > 6
    assert dump(live) == dump(batch)
