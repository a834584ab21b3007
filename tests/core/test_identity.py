import pytest

from tests.core.history import MODEL, everything_in, ingest, mail, summary
from tiecast.errors import SettingsError
from tiecast.settings import Settings
from tiecast.state.people import read_people
from tiecast.state.status import read_status
from tiecast.streams.identity import keyed_name, stored_name
from tiecast.streams.train.pinning import pin


@pytest.fixture
def opened(redis_url, namespace):
    def open_with(**settings):
        store = Settings(redis=redis_url, namespace=namespace, **settings).open_store(write=True)
        store.atomically(lambda transaction: pin(transaction, MODEL))
        return store

    return open_with


@pytest.mark.parametrize(
    "aliases",
    [{"ann@corp.com": ["CORP\\ann", "ann"]}, {"corp\\Ann": "Ann@corp.com", "ann": "ann@corp.com"}],
)
def test_aliases_join_the_three_sources(opened, aliases):
    store = opened(aliases=aliases)
    bookmark = dict(type="bookmark", time=0, user="ann", url="u", tags=["golf"])
    file = dict(type="file", time=0, user="CORP\\ann", file="f", public=True, text="lawsuit")
    ingest(store, [mail("ann@corp.com", ["bob", "ann"], "gas"), bookmark, file])
    assert read_people(store) == ["ann@corp.com", "bob"]
    assert summary(store)["own"]["ann@corp.com"] == pytest.approx([0.4, 0.4, 0.2, 0], abs=1e-3)
    assert stored_name(store, "Corp\\Ann") == "ann@corp.com"
    assert read_status(store, overlap=True)["overlap"]["mail+file"] == 1


@pytest.mark.parametrize(
    ("aliases", "cause"),
    [({"a": "b", "b": "c"}, "chain"), ({"a": ["x"], "b": ["x"]}, "two"), ({"a": " "}, "empty")],
)
def test_a_contradictory_alias_table_is_refused(opened, aliases, cause):
    with pytest.raises(SettingsError, match=cause):
        opened(aliases=aliases)


@pytest.mark.parametrize(
    "rule", [{"aliases": {"ann": "bob"}}, {"excluded": ["ann"]}, {"ties_only": ["ann"]}]
)
def test_a_rule_that_would_have_changed_the_past_is_refused(opened, rule):
    ingest(opened(), [mail("ann", ["bob"], "gas")])
    with pytest.raises(SettingsError, match="has their history"):
        opened(**rule)


def test_outsiders_the_excluded_and_automatic_senders_are_nobody(opened):
    store = opened(member_domains=["@Corp.com"], excluded=["hr@corp.com"])
    others = ["x@notcorp.com", "hr@corp.com", "noreply@corp.com", "mailer-daemon@corp.com"]
    written = [mail(other, ["ann@corp.com"], "golf") for other in others]
    ingest(store, [*written, mail("ann@corp.com", [*others, "bob@eu.corp.com"], "gas")])
    assert read_people(store) == ["ann@corp.com", "bob@eu.corp.com"]


def test_a_ties_only_person_has_contacts_and_no_content(opened):
    store = opened(ties_only=["counsel"])
    declared = dict(type="profile", time=0, user="counsel", interests=["lawsuit"])
    ingest(store, [mail("counsel", ["bob"], "walrus"), declared])
    assert summary(store)["ties"] == {("bob", "counsel"): 1, ("counsel", "bob"): 1}
    assert summary(store)["declared"] == {}
    assert "walrus" not in everything_in(store)


def test_a_secret_keeps_every_name_out_of_redis(opened):
    store = opened(secret="s3", aliases={"zelda@corp.com": ["zelda"]}, excluded=["zorro"])
    hashed = keyed_name("zelda", "s3")
    events = [mail("zelda", ["zebedee"], "gas"), mail(hashed, ["zebedee"], "golf", time=1)]
    ingest(store, events, secret="s3")
    pair = stored_name(store, "Zelda", "s3"), keyed_name("zebedee", "s3")
    assert summary(store)["ties"][pair] == 2
    assert not [name for name in ("zelda", "zebedee", "zorro") if name in everything_in(store)]


@pytest.mark.parametrize(
    ("made", "used", "cause"),
    [("a", None, "set TIECAST_SECRET"), ("a", "b", "another secret"), (None, "a", "no secret")],
)
def test_a_wrong_secret_is_refused(opened, made, used, cause):
    opened(secret=made)
    with pytest.raises(SettingsError, match=cause):
        opened(secret=used)


@pytest.mark.parametrize("secret", [None, "s3"])
def test_rules_take_patterns(opened, secret):
    store = opened(excluded=["*@HR.corp.com"], ties_only=["counsel.*"], secret=secret)
    senders = ["a@hr.corp.com", "counsel.lee@corp.com", "a@hrxcorp.com"]
    ingest(store, [mail(one, ["bob"], "gas") for one in senders], secret=secret)
    _, counsel, other = (keyed_name(one, secret) for one in senders)
    assert set(read_people(store)) == {counsel, other, keyed_name("bob", secret)}
    assert list(summary(store)["own"]) == [other]
    with pytest.raises(SettingsError, match="has their history"):
        opened(excluded=["*@corp.com"], secret=secret)
