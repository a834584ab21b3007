"""A worker's ingest, through faults that either broker can show."""

import json

import pytest

from tests.live.deployment import Deployment
from tests.live.samples import mail, mails, write_raw
from tiecast.errors import BrokerError
from tiecast.state.rejections import read_rejections
from tiecast.state.tallies import read_counts
from tiecast.streams.kafka.embedded import embedded_kafka
from tiecast.streams.kafka.worker.feed import resume_at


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


def test_store_ahead_of_kafka_stops_the_worker_until_gaps_are_accepted(live, send, start_ingest):
    send(mails(0, 20))
    start_ingest().catch_up().stop()
    source = min(live.ends())
    live.store.redis.hset(live.store.keys.private("offsets"), source, "1:999")
    with pytest.raises(BrokerError, match=f"read {source} to offset 999.*--accept-gaps"):
        start_ingest().catch_up()
    start_ingest(accept_gaps=True).catch_up()
    assert outcomes(live)[0] == 20


@pytest.mark.parametrize(
    ("stored", "recreated", "cause"),
    [(4, False, "dropped offsets 4 to 4"), (11, False, "ends at 10"), (7, True, "made again")],
)
def test_nothing_is_skipped_without_leave(stored, recreated, cause):
    with pytest.raises(BrokerError, match=cause):
        resume_at("t/0", stored, range(5, 11), recreated, accept=False)
    assert resume_at("t/0", stored, range(5, 11), recreated, accept=True) == 5
