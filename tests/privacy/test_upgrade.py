"""format_1/ holds what commit 1f3f48c made of `make_format_1.events()`."""

import gzip
import json
from pathlib import Path

import pytest

from tests.core.history import everything_in, ingest
from tests.privacy.company import ANN, BOB, CYD, DEE, STAFF, START, WORK, lines, mail, published
from tests.privacy.make_format_1 import FOLDER, GONE, events
from tiecast import Client
from tiecast.errors import StoreError
from tiecast.settings import Settings
from tiecast.state import format_1
from tiecast.state.people import read_people
from tiecast.state.redis.store import Store
from tiecast.streams.export import export
from tiecast.streams.replay import settle
from tiecast.streams.upgrade import upgrade

SECRETS = "chemotherapy", "divorce", "custody", "hunter2", "=secret", "/home/zubiri"


def load(url, namespace):
    store = Store(url, namespace)
    pipeline = store.redis.pipeline()
    for name, key, *values in json.loads(gzip.decompress((FOLDER / "store.json.gz").read_bytes())):
        values = [one.encode("latin-1") if isinstance(one, str) else one for one in values]
        pipeline.execute_command(name, namespace + key.removeprefix("tiecast"), *values)
    pipeline.execute()
    store.refresh()
    return store


@pytest.fixture
def old(redis_url, namespace):
    yield (store := load(redis_url, namespace))
    store.close()


def test_an_old_store_is_read_as_it_is_but_not_written(old):
    with Client(old.url, old.keys.namespace) as client:
        assert client.person(ANN).interests
    with pytest.raises(StoreError, match="tiecast upgrade"):
        ingest(old, [mail(ANN, [BOB], "valve")])


def test_an_upgrade_keeps_the_history_and_applies_the_new_rules(old, cli, monkeypatch):
    ties = list(export(old, "ties"))
    assert [word for word in SECRETS if word not in everything_in(old).lower()] == []
    with monkeypatch.context() as patch:  # cut short, with the samples converted
        patch.setattr(format_1, "end_upgrade", lambda transaction: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            upgrade(old)
    assert cli("upgrade").exit_code == 0
    assert not upgrade(old)

    assert list(export(old, "ties")) == ties
    assert [word for word in SECRETS if word in everything_in(old).lower()] == []
    assert [word for word in ("quokka", "zanzibar") if word in published(old)] == []
    with Client(old.url, old.keys.namespace) as client:
        assert client.person(BOB).terms[0].term == "sailing"
        assert {item.address for item in client.recommend(STAFF[6])} >= {
            "https://wiki.example/valves?page=2",
            "https://files.example/manual.pdf",
        }
        assert WORK[0] in client.topic(client.person(DEE).interests[0].topic).keywords

    withdrawal = dict(type="bookmark", time=START + 1, user=DEE, url="https://wiki.example/future")
    counts = ingest(
        old, [*events()[:5], mail(GONE, [ANN], ""), withdrawal | {"deleted": True}]
    ).counts
    assert (counts["repeated"], counts["blocked"]) == (5, 1)
    settle(old)
    assert "wiki.example/future" not in published(old)


def test_an_old_block_survives_a_fresh_start(old):
    fresh = Settings(redis=old.url, namespace=old.keys.namespace).open_store(write=True, fresh=True)
    ingest(fresh, [mail(GONE, [CYD], ""), mail(ANN, [BOB], "")])
    assert read_people(fresh) == [ANN, BOB]


def test_an_old_model_can_be_pinned_and_shows_no_sensitive_word(cli):
    assert "chemotherapy" in (FOLDER / "model" / "topics.tsv").read_text()
    cli("replay", "-", "--model", FOLDER / "model", input=lines(events()[:48]))
    assert "valve" in cli("lookup", ANN).stdout + cli("export", "topics").stdout
    assert "chemotherapy" not in cli("export", "topics").stdout + cli("topics").stdout


def test_any_command_upgrades_the_embedded_store_and_purges_its_files(cli, monkeypatch, namespace):
    def on_disk():
        return b"".join(path.read_bytes() for path in Path(".tiecast").glob("appendonlydir/*"))

    monkeypatch.delenv("TIECAST_REDIS")
    try:
        load(Settings(namespace=namespace).redis_url(write=True), namespace).close()
        assert b"hunter2" in on_disk()
        assert json.loads(cli("lookup", ANN).stdout)["interests"]
        assert b"hunter2" not in on_disk()
    finally:
        cli("stop")
