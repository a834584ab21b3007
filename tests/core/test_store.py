import pytest
import redis

from tests.core.history import everything_in, ingest, mail
from tiecast.errors import ConflictError, DeposedError, SettingsError, StoreError
from tiecast.state.changelog import Changes, read_changes, read_log_end
from tiecast.state.redis import transaction as transaction_module
from tiecast.state.redis.embedded import embedded_redis, scratch_redis, stop_embedded_redis
from tiecast.state.redis.store import Store
from tiecast.state.tallies import read_counts


def commit(store, *command, changes=None):
    transaction = store.transaction()
    transaction.write(*command)
    if changes:
        transaction.announce(changes)
    transaction.commit()


def test_a_changed_read_conflicts_and_writes_nothing(store):
    key, other = store.keys.private("a"), store.keys.private("b")
    slow, quick = store.transaction(), store.transaction()
    for transaction in slow, quick:
        transaction.read([("GET", key)])
    slow.write("SET", other, 1)
    quick.write("SET", key, 1)
    quick.commit()
    with pytest.raises(ConflictError):
        slow.commit()
    assert not store.redis.exists(other)


def test_writers_of_different_keys_do_not_conflict(store):
    transactions = {store.keys.private(name): store.transaction() for name in "ab"}
    for key, transaction in transactions.items():
        transaction.read([("GET", key)])
        transaction.write("SET", key, 1)
    for transaction in transactions.values():
        transaction.commit()
    assert store.redis.mget(transactions) == [b"1", b"1"]


def test_a_moved_fence_refuses_the_commit(store):
    transaction = store.transaction()
    transaction.fence(store.keys.meta, "generation", b"an earlier one")
    transaction.write("SET", store.keys.private("a"), 1)
    with pytest.raises(DeposedError):
        transaction.commit()
    assert not store.redis.exists(store.keys.private("a"))


def test_a_command_longer_than_the_stack_of_lua_is_whole(store):
    key, fields = store.keys.private("wide"), [f"f{n}" for n in range(9_000)]
    commit(store, "HSET", key, *(part for field in fields for part in (field, field)))
    assert store.read([("HMGET", key, *fields)]) == [[field.encode() for field in fields]]


def test_the_log_is_bounded_and_a_reader_notices_the_gap(store, monkeypatch):
    monkeypatch.setattr(transaction_module, "MAX_LOG_BYTES", 200)
    positions = [read_log_end(store)[1]]
    for number in range(30):
        commit(store, "PING", changes=Changes(own=[f"p{number}"]))
        positions.append(read_log_end(store)[1])
    assert read_changes(store, positions[-3], positions[-1]).own == ["p28", "p29"]
    assert read_changes(store, positions[0], positions[-1]) is None


@pytest.mark.parametrize("about", [b'{"format": 99}', b"something else"])
@pytest.mark.parametrize("fresh", [False, True])
def test_an_unknown_format_is_refused_untouched(store, about, fresh):
    store.redis.set(store.keys.about, about)
    before = everything_in(store)
    with pytest.raises(StoreError, match="reads format 2"):
        Store.create(store.url, store.keys.namespace, fresh=fresh)
    assert everything_in(store) == before


def test_a_conflicting_writer_is_told_the_way_out(new_store):
    store = new_store(method="paper", half_life=30)
    assert Store.create(store.url, store.keys.namespace).settings.method == "paper"
    with pytest.raises(SettingsError, match="tiecast configure --method"):
        Store.create(store.url, store.keys.namespace, method="diffusion")
    with pytest.raises(SettingsError, match="replay --fresh"):
        Store.create(store.url, store.keys.namespace, half_life=7)


def test_fresh_spares_other_namespaces(store):
    neighbour = Store.create(store.url, store.keys.namespace + "x")
    for one in store, neighbour:
        ingest(one, [mail("ann", ["bob"])])
    Store.create(store.url, store.keys.namespace, fresh=True)
    assert [read_counts(one)["applied"] for one in (store, neighbour)] == [0, 1]


def test_a_redis_that_may_evict_is_refused():
    with scratch_redis() as url:
        redis.Redis.from_url(url).config_set("maxmemory-policy", "allkeys-lru")
        with pytest.raises(StoreError, match="noeviction"):
            Store.create(url)


def test_a_full_redis_takes_no_part_of_a_batch():
    with scratch_redis() as url:
        store = Store.create(url)
        before = everything_in(store)
        store.redis.config_set("maxmemory", 1)
        with pytest.raises(redis.OutOfMemoryError):
            ingest(store, [mail("ann", ["bob"], "gas")])
        store.redis.config_set("maxmemory", 0)
        assert everything_in(store) == before


@pytest.mark.parametrize("name", ["a folder", "long" * 30])
def test_the_embedded_redis_persists_and_is_closed_to_others(tmp_path, name):
    folder = tmp_path / name
    try:
        ingest(Store.create(embedded_redis(folder)), [mail("ann", ["bob"])])
        assert stop_embedded_redis(folder)
        store = Store.open(embedded_redis(folder))
        assert read_counts(store)["applied"] == 1
        assert store.redis.config_get("port") == {"port": "0"}
        assert folder.stat().st_mode & 0o077 == 0
    finally:
        stop_embedded_redis(folder)
