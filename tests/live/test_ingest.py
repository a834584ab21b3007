"""A worker's ingest, through faults that either broker can show."""

import asyncio
import json
import os
import signal
import socket
import time

import pytest
import redis

from tests.core import poison
from tests.live.deployment import Deployment
from tests.live.processes import RedisServer, Sentinel
from tests.live.samples import mail, mails, write_raw
from tiecast.errors import BrokerError
from tiecast.state.offsets import LastRecord, LogNotes, read_gaps
from tiecast.state.people import read_people
from tiecast.state.redis.connection import connect_async, is_transient
from tiecast.state.redis.store import Store
from tiecast.state.rejections import read_rejections
from tiecast.state.tallies import read_counts
from tiecast.streams.identity import Identities
from tiecast.streams.ingest.stage import Ingest
from tiecast.streams.kafka.blocks import fetch_blocks
from tiecast.streams.kafka.embedded import embedded_kafka
from tiecast.streams.kafka.producer import Producer
from tiecast.streams.kafka.worker.gaps import find_gap


def outcomes(live):
    counts = read_counts(live.store)
    return counts["applied"], counts["repeated"], counts["rejected"]


def test_invalid_event_is_recorded_with_its_place_and_its_neighbours_count(live, start_ingest):
    worker = start_ingest()
    payloads = [json.dumps(mail(1)), b"\xff secret", None, b"", json.dumps(mail(2))]
    write_raw(live.broker, payloads)
    worker.catch_up()
    assert outcomes(live) == (2, 0, 2)
    places = [(one.source, one.place) for one in read_rejections(live.store)]
    assert places == [(f"{live.broker.topic('email')}/0", offset) for offset in (1, 3)]


@pytest.mark.parametrize("compression", ["gzip", "snappy", "lz4", "zstd"])
def test_compressed_batches_are_read(live, start_ingest, compression):
    worker = start_ingest()
    write_raw(live.broker, map(json.dumps, mails(0, 50)), compression=compression)
    worker.catch_up()
    assert outcomes(live) == (50, 0, 0)


def test_restarted_worker_resumes_from_the_offsets_in_redis(live, send, start_ingest):
    send(mails(0, 40))
    start_ingest().catch_up().stop()
    send(mails(30, 60))
    start_ingest().catch_up()
    assert outcomes(live) == (60, 10, 0)


def test_two_workers_split_the_partitions_and_count_each_event_once(live, send, start_ingest):
    workers = [start_ingest(), start_ingest()]
    send(mails(0, 100))
    total = len(live.partitions())

    def shares():
        return [len(feed.offsets) for one in workers if (feed := one.worker.feed)]

    workers[0].wait_until(lambda: shares() == [total / 2] * 2)
    send(mails(100, 200))
    workers.pop().stop()
    send(mails(200, 300))
    workers[0].catch_up()
    assert outcomes(live) == (300, 0, 0)


@pytest.mark.parametrize("saved", [True, False], ids=["older file", "empty"])
def test_redis_that_went_back_is_refilled_from_kafka(live, own_redis, send, start_ingest, saved):
    send(mails(0, 20))
    worker = start_ingest().catch_up()
    if saved:
        own_redis.client.save()
    send(mails(20, 50))
    worker.catch_up()
    own_redis.kill()
    worker.wait_until(lambda: "Redis" in (worker.worker.why_not_ready or ""))
    own_redis.start()
    worker.catch_up()
    assert outcomes(live) == (50, 0, 0)


def test_redis_emptied_between_two_batches_is_refilled(live, own_redis, send, start_ingest):
    send(mails(0, 20))
    worker = start_ingest().catch_up()
    own_redis.client.flushall()
    send(mails(20, 50))
    worker.catch_up()
    assert outcomes(live) == (50, 0, 0)


def test_worker_and_clients_follow_a_sentinel_failover(kafka, tmp_path, start_ingest):
    async def exists(key):
        async with connect_async(sentinel.primary_url, 1) as client:
            return await asyncio.gather(client.exists(key), client.exists(key))

    def write():
        producer.deliver(mails(20, 50))
        worker.catch_up()

    with (
        RedisServer(tmp_path / "redis") as primary,
        Sentinel(tmp_path / "sentinel", primary) as sentinel,
        Deployment(tmp_path, kafka, sentinel.primary_url) as live,
        Producer(live.broker) as producer,
    ):
        producer.deliver(mails(0, 20))
        worker = start_ingest(live).catch_up()
        sentinel.fail_over(write)
        worker.catch_up().stop()
        assert outcomes(live) == (50, 0, 0)
        assert asyncio.run(exists(live.store.keys.about)) == [1, 1]


def test_a_replica_without_its_primary_is_waited_out(own_redis):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        own_redis.client.config_set("replica-serve-stale-data", "no")
        own_redis.client.replicaof(*closed.getsockname())
        with pytest.raises(redis.RedisError, match="MASTER") as error:
            Store.open(own_redis.url)
    assert is_transient(error.value)


def test_full_redis_takes_no_part_of_a_batch_and_the_worker_waits(
    live, own_redis, send, start_ingest, caplog
):
    send(mails(0, 20))
    worker = start_ingest().catch_up()
    own_redis.client.config_set("maxmemory", 1)
    send(mails(20, 50))
    worker.wait_until(lambda: "Redis" in (worker.worker.why_not_ready or ""))
    assert outcomes(live) == (20, 0, 0)
    own_redis.client.config_set("maxmemory", 0)
    worker.catch_up()
    assert outcomes(live) == (50, 0, 0)
    assert "waiting for Redis" in caplog.text
    assert "not-for-logs" not in caplog.text


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_worker_stops_cleanly_while_kafka_is_away(tmp_path, redis_url, start_ingest):
    with embedded_kafka() as address:
        deployment = Deployment(tmp_path, address, redis_url)
        worker = start_ingest(deployment)
        write_raw(deployment.broker, [json.dumps(mail(1))])
        worker.catch_up()
    worker.stop()
    assert outcomes(deployment) == (1, 0, 0)


def test_a_gap_is_remembered_after_the_log_has_grown_over_it(live, start_ingest):
    worker, source = start_ingest(), f"{live.broker.topic('email')}/0"
    write_raw(live.broker, map(json.dumps, mails(0, 5)))
    worker.catch_up().stop()
    live.store.redis.hset(live.store.keys.private("offsets"), source, "1:9")
    for first in 5, 20:
        with pytest.raises(BrokerError, match=f"read {source} to offset 9.*--accept-gaps"):
            start_ingest().wait_until(lambda: False)
        write_raw(live.broker, map(json.dumps, mails(first, first + 15)))
    assert len(read_gaps(live.store)) == 1
    start_ingest(accept_gaps=True).catch_up()
    assert (outcomes(live)[0], read_gaps(live.store)) == (35, [])


def test_a_log_that_was_replaced_by_a_longer_one_is_a_gap(live, tmp_path, start_ingest):
    worker = start_ingest()
    write_raw(live.broker, map(json.dumps, mails(0, 5)))
    worker.catch_up().stop()
    with embedded_kafka() as address:
        other = Deployment(tmp_path, **live.settings | {"kafka": address})
        write_raw(other.broker, map(json.dumps, mails(10, 20)))
        with pytest.raises(BrokerError, match="put other events at its offsets"):
            start_ingest(other).wait_until(lambda: False)
        start_ingest(other, accept_gaps=True).catch_up().stop()
    assert outcomes(live)[0] == 15


def test_the_events_around_poison_are_applied(live, start_ingest):
    worker, bad = start_ingest(), poison.payloads()
    for number, payload in enumerate(bad):
        write_raw(live.broker, [payload, json.dumps(mail(number))])
        if number % 5 == 0:
            worker.catch_up()  # the embedded broker keeps only 5 MB
    worker.catch_up()
    assert outcomes(live) == (len(bad) + len(poison.VALID), 0, len(poison.INVALID))
    assert worker.worker.ingest.backoff.crashes == 0


def test_a_stalled_batch_keeps_the_partitions_and_a_killed_one_is_redone(live, send, start_ingest):
    worker = start_ingest(session_timeout=1).wait_until_ready()
    feed, pid = worker.worker.feed, worker.worker.ingest._process.pid
    os.kill(pid, signal.SIGSTOP)
    try:
        send(mails(0, 20))
        time.sleep(2.5)
        worker.worker.member.confirm(feed.assignment, feed.offsets)  # only a member may
    finally:
        os.kill(pid, signal.SIGKILL)
    worker.catch_up()
    assert (outcomes(live), worker.worker.ingest.backoff.crashes) == ((20, 0, 0), 1)


def test_a_store_rebuilt_from_kafka_keeps_out_whoever_a_command_forgot(
    live, own_redis, send, start_ingest
):
    send([mail(1, "zubiri", "bob"), mail(2, "bob", "cyd")])
    worker = start_ingest().catch_up()
    Ingest(live.store, Identities(live.store)).forget("zubiri")
    worker.wait_until(lambda: fetch_blocks(live.broker))
    assert "zubiri" not in str(fetch_blocks(live.broker))
    own_redis.client.flushall()
    worker.catch_up()
    assert read_people(live.store) == ["bob", "cyd"]


@pytest.mark.parametrize(
    ("stored", "notes", "cause"),
    [
        (7, LogNotes("a", LastRecord(9, "")), ""),
        (4, LogNotes(), "dropped offsets 4 to 4"),
        (11, LogNotes(), "ends at 10"),
        (7, LogNotes(last_record=LastRecord(10, "")), "ends at 10"),
        (7, LogNotes("b"), "made again"),
    ],
)
def test_each_kind_of_gap_is_named(stored, notes, cause):
    found = find_gap("t/0", stored, range(5, 11), notes, "a", replaced=False)
    assert cause in found
    assert bool(cause) == bool(found)
