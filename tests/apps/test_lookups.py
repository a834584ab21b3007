import asyncio
import json
import subprocess
import sys
from contextlib import ExitStack

import msgspec
import pytest

from tests.apps.office import GAS, LAW, OFFICE, add, event, note, tie
from tiecast import AsyncClient, Client, NotFoundError
from tiecast.errors import InputError, SettingsError, StoreError
from tiecast.state.profiles import profile_key

ALIASES = {"ann": ["CORP\\ann", "ann@corp.com"]}


def set_quality(client, person, quality):
    key = profile_key(client.store.keys, person)
    document = json.loads(client.store.redis.get(key))
    client.store.redis.set(key, json.dumps(document | {"quality": quality}))


def test_a_lookup_is_the_published_document(office):
    profile = office.person("Ann Lee <ANN>")
    assert profile.interests[0].topic == GAS
    published = json.loads(office.store.redis.get("office:person:ann"))
    assert json.loads(msgspec.json.encode(profile)) == published


def test_many_people_come_in_order_with_none_for_a_stranger(office):
    assert office.people(["bob", "nobody", " ANN"]) == [
        office.person("bob"),
        None,
        office.person("ann"),
    ]
    assert office.people([]) == []
    with pytest.raises(InputError, match="not one string"):
        office.people("ann")


@pytest.mark.parametrize("query", ["ties", "network", "why", "similar", "recommend"])
def test_a_stranger_is_plainly_not_found(office, query):
    assert office.person("nobody") is None
    with pytest.raises(NotFoundError, match=r"^not found: nobody$"):
        getattr(office, query)("nobody")


def test_a_doubtful_profile_falls_back_to_the_popular_one_and_says_so(client_of):
    client = client_of(OFFICE)
    set_quality(client, "cy", 0.4)
    set_quality(client, "dee", None)
    fallback = msgspec.structs.replace(client.popular(), fallback=True)
    assert client.person("cy", min_quality=0.4) == client.person("cy")
    assert client.person("cy", min_quality=0.41) == fallback
    assert client.person("dee", min_quality=0) == client.person("dee")
    assert client.people(["cy", "dee", "hal", "nobody"], min_quality=0.3) == [
        client.person("cy"),
        fallback,
        client.person("hal"),
        None,
    ]
    with pytest.raises(InputError, match="between 0 and 1"):
        client.person("cy", min_quality=40)


@pytest.mark.parametrize("secret", [None, "pepper"])
def test_any_of_a_persons_names_finds_them(client_of, secret):
    client = client_of(OFFICE, secret=secret, aliases=ALIASES)
    stored = client.stored_name("corp\\ANN")
    assert (stored == "ann") == (secret is None)
    ann = client.person("ann")
    assert client.people(["corp\\ann", "A <ann@corp.com>", stored]) == [ann] * 3
    assert client.person("ann@corp.com") == ann
    assert client.ties("ann@corp.com")[0].person == client.stored_name("bob")
    assert client.why("ann@corp.com").person == stored


def test_a_wrong_secret_is_refused_and_the_variable_is_used(client_of, monkeypatch):
    client = client_of(OFFICE, secret="pepper")
    with pytest.raises(SettingsError, match="set TIECAST_SECRET"):
        Client(client.url, client.namespace).person("ann")
    with pytest.raises(SettingsError, match="another secret"):
        Client(client.url, client.namespace, "salt").person("ann")
    monkeypatch.setenv("TIECAST_SECRET", "pepper")
    assert Client(client.url, client.namespace).person("ann") == client.person("ann")
    assert Client(client.url, client.namespace).key_name("ann") == client.key_name("ann")


def test_without_a_url_the_store_is_found_as_the_commands_find_it(office, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(StoreError, match="this folder has no store"):
        Client()
    (tmp_path / "tiecast.toml").write_text(f'redis = "{office.url}"\nnamespace = "office"')
    assert Client().person("ann") == office.person("ann")


def test_a_missing_store_is_an_error_and_not_a_stranger(redis_url):
    with pytest.raises(StoreError, match="no store in the namespace `absent`"):
        Client(redis_url, "absent").person("ann")


def test_topics_and_names_are_paged(office):
    assert office.topic(LAW).keywords == ["law", "contract"]
    assert [topic.topic for topic in office.topics(limit=5, offset=1)] == [1, 2, 3]
    assert office.names(limit=2, offset=1) == ["bob", "cy"]
    assert office.names(" A") == ["ann"]
    with pytest.raises(NotFoundError):
        office.topic(4)
    with pytest.raises(InputError, match="limit must be positive"):
        office.names(limit=0)


def test_lookups_load_no_numerical_library(office):
    script = f"""
import sys, tiecast
client = tiecast.Client({office.url!r}, "office")
assert client.person("ann") and client.people(["cy"]) and client.topics() and client.who(0)
tiecast.AsyncClient, client.tags.popular()
print(sorted({{"numpy", "scipy", "numba", "kafka", "fastapi"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_the_async_client_answers_as_the_blocking_one(client_of):
    client = client_of(OFFICE, secret="pepper", aliases=ALIASES)
    asked = ["bob", "ann@corp.com", "cy", "nobody"] * 50

    async def ask():
        async with AsyncClient(client.url, client.namespace, "pepper") as reader:
            singly = await asyncio.gather(*(reader.person(one, min_quality=1) for one in asked))
            return singly, await reader.people(asked), await reader.popular()

    expected = client.people(asked, min_quality=1), client.people(asked), client.popular()
    assert asyncio.run(ask()) == expected


def test_a_client_may_have_hundreds_of_connections_in_use(office):
    with ExitStack() as stack:
        for _ in range(150):
            stack.enter_context(office.changes())
        assert office.person("ann").basis == "blended"


def test_subscribers_hear_of_the_people_they_asked_for(client_of):
    client = client_of(OFFICE, aliases=ALIASES)
    with client.changes(["ann@corp.com"]) as hers, client.changes() as all_of_them:
        add(client.store, [tie("gus", "ivy")])
        assert {"gus", "ivy"} <= set(all_of_them.wait(10))
        add(client.store, [note("ann", solar=900)])
        assert next(iter(hers)) == ["ann"]


def test_subscribers_hear_that_someone_was_forgotten(client_of):
    client = client_of(OFFICE)
    with client.changes(["hal"]) as changes:
        add(client.store, [event("forget", user="hal")])
        assert (changes.wait(10), client.person("hal")) == (["hal"], None)


def test_an_async_subscriber_hears_of_a_change(client_of):
    client = client_of(OFFICE)

    async def listen():
        async with AsyncClient(client) as reader, reader.changes(["hal"]) as changes:
            add(client.store, [event("profile", user="hal", interests=["chess"])])
            return await anext(changes)

    assert asyncio.run(listen()) == ["hal"]
