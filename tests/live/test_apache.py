"""What only a real broker does: its own tools, retention, transactions and compaction."""

import json

import confluent_kafka
import pytest
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic

from tests.live.apache_kafka import ApacheKafka
from tests.live.deployment import Deployment
from tests.live.processes import wait_until
from tests.live.samples import lines, mail, mails, write_raw
from tiecast.errors import BrokerError
from tiecast.state.tallies import read_counts
from tiecast.streams.events import MAX_EVENT_BYTES, encode
from tiecast.streams.kafka.producer import DeliveryError, Producer
from tiecast.streams.kafka.reader import read_everything

pytestmark = pytest.mark.usefixtures("apache")


@pytest.fixture
def admin(live):
    return AdminClient({"bootstrap.servers": live.broker.address})


def finish(futures):
    for future in futures.values():
        future.result(60)


def test_console_producer_feeds_a_worker_and_the_lag_tool_sees_it(live, apache, start_ingest):
    worker, topic = start_ingest(), live.broker.topic("email")
    apache.run(
        *("org.apache.kafka.tools.ConsoleProducer", "--bootstrap-server", apache.address),
        *("--topic", topic),
        stdin=lines(mails(0, 9)).encode(),
    )
    worker.catch_up().stop()
    assert read_counts(live.store)["applied"] == 9
    table = apache.run(
        "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand",
        *(
            "--bootstrap-server",
            apache.address,
            "--describe",
            "--group",
            worker.worker.member.group,
        ),
    )
    rows = [row.split() for row in table.splitlines() if topic in row]
    assert sum(int(row[3]) for row in rows) == 9
    assert {row[5] for row in rows} == {"0"}


def test_aborted_and_open_transactions_do_not_count(live, start_ingest):
    worker = start_ingest()
    producer = confluent_kafka.Producer(
        {"bootstrap.servers": live.broker.address, "transactional.id": "t"}
    )
    producer.init_transactions(60)
    for first, end in enumerate([producer.commit_transaction, producer.abort_transaction] * 2):
        producer.begin_transaction()
        for event in mails(10 * first, 10 * first + 10):
            producer.produce(live.broker.topic("email"), json.dumps(event), partition=0)
        producer.flush(60)
        assert read_counts(live.store)["applied"] <= 10 * ((first + 1) // 2)
        end(60)
    worker.wait_until(lambda: live.has_read({f"{live.broker.topic('email')}/0": 44}))
    assert read_counts(live.store)["applied"] == 20


def test_compacted_topic_is_read_across_its_holes(live, admin, start_ingest):
    config = {"cleanup.policy": "compact", "segment.ms": "50", "min.cleanable.dirty.ratio": "0.01"}
    finish(admin.create_topics([NewTopic(live.broker.topic("email"), 1, config=config)]))
    write_raw(live.broker, [json.dumps(mail(0))], key="kept")
    write_raw(live.broker, map(json.dumps, mails(1, 30)), key="replaced")

    def compacted():
        write_raw(live.broker, [json.dumps(mail(99))], key="filler")  # rolls the segment
        return len(set(read_everything(live.broker))) == 3

    wait_until(compacted, every=0.5)
    start_ingest().catch_up()
    assert read_counts(live.store)["applied"] == 3


def test_events_dropped_unread_stop_the_worker(live, admin, start_ingest):
    worker = start_ingest()
    write_raw(live.broker, map(json.dumps, mails(0, 5)))
    worker.catch_up().stop()
    write_raw(live.broker, map(json.dumps, mails(5, 20)))
    finish(admin.delete_records([confluent_kafka.TopicPartition(live.broker.topic("email"), 0, 8)]))
    with pytest.raises(BrokerError, match="dropped offsets 5 to 7"):
        start_ingest().catch_up()
    start_ingest(accept_gaps=True).catch_up()
    assert read_counts(live.store)["applied"] == 17


@pytest.mark.parametrize("running", [False, True], ids=["while stopped", "while running"])
def test_recreated_topic_stops_the_worker(live, admin, start_ingest, running):
    worker, topic = start_ingest(), live.broker.topic("email")
    write_raw(live.broker, map(json.dumps, mails(0, 5)))
    worker.catch_up()
    if not running:
        worker.stop()
    finish(admin.delete_topics([topic]))
    wait_until(lambda: topic not in admin.list_topics(timeout=60).topics)
    Producer(live.broker).close()
    write_raw(live.broker, map(json.dumps, mails(5, 20)))
    with pytest.raises(BrokerError, match="deleted and made again"):
        (worker if running else start_ingest()).wait_until(lambda: False)
    start_ingest(accept_gaps=True).wait_until(lambda: read_counts(live.store)["applied"] == 20)


def test_event_of_the_largest_size_gets_through(live, send, start_ingest):
    room = MAX_EVENT_BYTES - len(encode(mail(1, text="")))
    send([mail(1, text=("gas " * room)[:room])])
    start_ingest().catch_up()
    assert read_counts(live.store)["applied"] == 1


def test_topic_with_a_small_limit_fails_only_the_events_above_it(live, admin):
    topic = NewTopic(live.broker.topic("email"), 1, config={"max.message.bytes": "2000"})
    finish(admin.create_topics([topic]))
    large = mail(1, text="gas " * 1_000)
    with Producer(live.broker) as producer, pytest.raises(DeliveryError) as error:
        producer.deliver([*mails(0, 100), large, *mails(100, 200)])
    assert [failure.event for failure in error.value.failures] == [large]
    assert len(list(read_everything(live.broker))) == 200


def test_running_producer_uses_added_partitions(live, admin, send):
    send(mails(0, 1))
    finish(admin.create_partitions([NewPartitions(live.broker.topic("email"), 60)]))

    def uses_them():
        send(mails(0, 7))
        return any(int(source.rpartition("/")[2]) >= 6 for source in live.ends())

    wait_until(uses_them, seconds=60, every=1)


def test_log_that_is_cut_and_regrown_under_a_running_worker_stops_it(
    tmp_path, redis_url, start_ingest
):
    with ApacheKafka(tmp_path / "kafka") as kafka:
        live = Deployment(tmp_path, kafka.address, redis_url)
        worker = start_ingest(live)
        write_raw(live.broker, map(json.dumps, mails(0, 5)))
        worker.catch_up()
        # The worker is held, so that it never sees the log while that is short.
        with worker.held():
            kafka.kill()
            for segment in tmp_path.glob("kafka/data/*.email-0/*.log"):
                segment.write_bytes(b"")
            kafka.start()
            write_raw(live.broker, map(json.dumps, mails(10, 30)))
        with pytest.raises(BrokerError, match="put other events at its offsets"):
            worker.wait_until(lambda: False)
        assert read_counts(live.store)["applied"] == 5
