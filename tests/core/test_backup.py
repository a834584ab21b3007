"""`tiecast backup` and `tiecast restore`, and a Redis that is full or grants few rights."""

import json
import re
from pathlib import Path

import pytest
import redis

from tests.core.history import ingest, mail, random_events
from tiecast.errors import DeposedError, StoreBusyError, StoreError
from tiecast.state import backup
from tiecast.state.preferences import scan_preferences
from tiecast.state.redis.embedded import scratch_redis
from tiecast.state.redis.fitness import acl_rules
from tiecast.state.redis.keys import Keys
from tiecast.state.redis.store import Store

MANUAL = (Path(__file__).parents[2] / "docs" / "operations.md").read_text()
FORGET = {"type": "forget", "time": 9, "user": "zubiri"}


def lines(events):
    return "".join(json.dumps(event) + "\n" for event in events)


def exports(cli, *options):
    return [cli("export", what, *options).stdout for what in ("people", "ties", "tag-topics")]


def contents(store):
    """Every key's value, but for those that name the store or its processes."""
    found, prefix = {}, store.keys.public("")
    for key in store.redis.scan_iter(f"{prefix}*"):
        name = key.decode().removeprefix(prefix)
        if not re.fullmatch("state:(meta|changes|owners|backup.*)", name):
            found[name] = {
                b"string": store.redis.get,
                b"hash": store.redis.hgetall,
                b"set": store.redis.smembers,
                b"zset": lambda key: store.redis.zrange(key, 0, -1, withscores=True),
                b"list": lambda key: store.redis.lrange(key, 0, -1),
            }[store.redis.type(key)](key)
    return found


@pytest.fixture
def embedded(cli, monkeypatch):
    monkeypatch.delenv("TIECAST_REDIS")
    yield cli
    cli("stop")


def test_the_manuals_steps_bring_a_lost_embedded_store_back(embedded, tmp_path):
    back_up, restore = re.findall(r"^\$ tiecast ((?:backup|restore) .*)", MANUAL, re.MULTILINE)
    embedded("replay", "-", "--min-support", 2, input=lines(random_events(1)))
    before = exports(embedded)
    assert embedded(*back_up.split()).exit_code == 0
    assert (tmp_path / back_up.split()[1]).stat().st_mode & 0o077 == 0
    embedded("stop")
    (tmp_path / ".tiecast").rename(tmp_path / "lost")
    assert embedded(*restore.split()).exit_code == 0
    embedded("stop")
    assert all(before)
    assert exports(embedded) == before


def test_a_backup_is_the_store_as_it_began_whatever_is_committed_meanwhile(
    store, play, tmp_path, monkeypatch
):
    monkeypatch.setattr(backup, "_KEYS_PER_STEP", max(1, store.redis.dbsize() // 10))
    events = random_events(2)
    play(store, events[:60])
    transaction = store.transaction()
    transaction.write("ZADD", store.keys.public("wide"), *(n // 2 / 3 for n in range(9_000)))
    transaction.write("SET", store.keys.public("brief"), "", "EX", 999)
    transaction.commit()
    before, later = contents(store), iter(events[60:])
    with (tmp_path / "file").open("wb") as file:
        for step, _ in enumerate(backup.write_backup(store, file)):
            if step == 0:
                play(store, [next(later) for _ in range(30)])
            if step < 5:
                ingest(store, [next(later)])
    assert contents(store) != before
    restored = Store(store.url, store.keys.namespace + "x")
    backup.restore_backup(restored, tmp_path / "file")
    assert contents(restored) == before
    assert restored.redis.ttl(restored.keys.public("brief")) > 0


def test_forgetting_and_choosing_outlast_a_restore_and_a_fresh_start(cli, redis_url, namespace):
    mails = lines([mail("zubiri", ["bob"], "gas"), mail("bob", ["cyd"], "gas")])
    cli("replay", "-", input=mails)
    cli("backup", "file")
    cli("forget", "zubiri")
    cli("replay", "-", input=lines([dict(type="preference", time=1, user="bob", hide=["golf"])]))
    assert "--replace" in cli("restore", "file").stderr
    for command in ("restore", "file", "--replace"), ("replay", "-", "--fresh"):
        assert cli(*command, input=mails).exit_code == 0
        assert "cyd" in str(exports(cli))
        assert "zubiri" not in str(exports(cli))
        assert list(scan_preferences(Store.open(redis_url, namespace))) == ["bob"]


@pytest.mark.parametrize(
    "damage",
    [lambda b: b[:-5], lambda b: b"", lambda b: b"REDIS0012", lambda b: b[:99] + b"?" + b[100:]],
    ids=["cut", "empty", "RDB", "changed"],
)
def test_a_damaged_backup_deletes_nothing(cli, namespace, redis_url, tmp_path, damage):
    ingest(store := Store.create(redis_url, namespace), [mail("ann", ["bob"], "gas")])
    cli("backup", "file")
    (tmp_path / "file").write_bytes(damage((tmp_path / "file").read_bytes()))
    before = contents(store)
    assert "damaged or cut short" in cli("restore", "file", "--replace").stderr
    assert contents(store) == before


def test_an_interrupted_restore_refuses_everyone_until_it_is_run_again(
    cli, namespace, redis_url, monkeypatch
):
    ingest(store := Store.create(redis_url, namespace), [mail("ann", ["bob"])])
    cli("backup", "file")
    with monkeypatch.context() as patch:
        patch.setattr(backup, "pack", lambda _: (_ for _ in ()).throw(KeyboardInterrupt))
        cli("restore", "file", "--replace")
    with pytest.raises(StoreBusyError, match="tiecast restore"):
        Store.create(redis_url, namespace)
    with pytest.raises(DeposedError):
        store.transaction().commit()
    assert cli("restore", "file").exit_code == 0
    assert '"ann"' in cli("export", "ties").stdout


@pytest.mark.parametrize(
    "command", [["replay", "-"], ["replay", "-", "--fresh"], ["forget", "zubiri"]], ids=" ".join
)
def test_the_embedded_files_keep_nothing_of_whoever_is_erased(embedded, tmp_path, command):
    def files():
        return b"".join(one.read_bytes() for one in tmp_path.glob(".tiecast/appendonlydir/*"))

    embedded("replay", "-", input=lines([mail("zubiri", ["bob"]), mail("bob", ["cyd"])]))
    redis.Redis(unix_socket_path=".tiecast/redis.sock").config_set("rdbcompression", "no")
    assert b"zubiri" in files()
    assert embedded(*command, input=lines([FORGET])).exit_code == 0
    assert b"zubiri" not in files()


def test_a_full_redis_takes_backup_forget_and_fresh_but_no_new_event(cli, namespace, monkeypatch):
    with scratch_redis() as url, redis.from_url(url) as server:
        monkeypatch.setenv("TIECAST_REDIS", url)
        cli("replay", "-", input=lines([mail("zubiri", ["bob"]), mail("bob", ["cyd"])]))
        server.config_set("maxmemory", 1)
        assert cli("backup", "file").exit_code == 0
        assert cli("forget", "zubiri").exit_code == 0
        assert "zubiri" not in str(exports(cli))
        assert "maxmemory" in cli("replay", "-", input=lines([mail("dan", ["bob"])])).stderr
        server.config_set("maxmemory", 0)
        server.setrange(f"{namespace}:large", 20_000_000, "x")
        server.config_set("maxmemory", "15mb")
        result = cli("replay", "-", "--fresh", input=lines([mail("dan", ["bob"])]))
        assert result.exit_code == 0, result.stderr


@pytest.fixture
def log_in(redis_url, namespace):
    """The URL of a new user with these rules."""

    def make(rules):
        with redis.from_url(redis_url) as server:
            server.execute_command("ACL SETUSER", namespace, "reset", "on", ">pw", *rules.split())
        return f"{redis_url}?username={namespace}&password=pw"

    return make


@pytest.mark.parametrize("less", ["", "-info"])
def test_the_manuals_acl_is_enough_for_every_command_that_writes(
    cli, log_in, namespace, monkeypatch, less
):
    assert acl_rules(Keys("tiecast")) in MANUAL
    monkeypatch.setenv("TIECAST_REDIS", log_in(f"{acl_rules(Keys(namespace))} {less}"))
    commands = "replay - --fresh", "status", "backup f", "forget p1", "restore f --replace"
    for command in commands[: 1 if less else None]:
        result = cli(*command.split(), input=lines(random_events(1)[:40]))
        assert result.exit_code == 0, result.stderr


@pytest.mark.parametrize(
    ("less", "named"),
    [("resetchannels", "PUBLISH"), ("-@stream", "XADD"), ("-evalsha", "scripts")],
)
def test_a_missing_right_is_named_at_the_start(log_in, namespace, redis_url, less, named):
    with pytest.raises(StoreError, match=f"run {named} .* its ACL needs"):
        Store.create(log_in(f"{acl_rules(Keys(namespace))} {less}"), namespace)
    assert not Store(redis_url, namespace).exists()


def test_a_right_that_is_withdrawn_later_fails_a_commit_whole(log_in, namespace):
    rules = acl_rules(Keys(namespace))
    store = Store.create(log_in(rules), namespace)
    log_in(f"{rules} resetchannels")
    transaction = store.transaction()
    transaction.write("SET", store.keys.public("a"), 1)
    transaction.write("PUBLISH", store.keys.public("changed"), "ann")
    with pytest.raises(StoreError, match="PUBLISH"):
        transaction.commit()
    assert not store.redis.exists(store.keys.public("a"))
