import json
import socket
import subprocess
import sys

import pytest

from tests.live.agreement import assert_agreement
from tests.live.samples import lines, mail, mails
from tiecast.errors import InvalidEventError
from tiecast.state.model_files import load_model
from tiecast.streams.generate import Organisation
from tiecast.streams.identity import keyed_name, secret_check
from tiecast.streams.kafka.embedded import embedded_kafka
from tiecast.streams.kafka.producer import DeliveryError, Producer
from tiecast.streams.kafka.reader import read_everything
from tiecast.streams.train.pinning import pin

MBOX = """\
From ann@x.org Mon Mar  2 10:00:00 2026
From: Ann <ann@x.org>
To: bob@x.org
Date: Mon, 2 Mar 2026 10:00:00 +0000
Subject: Pipelines

The gas flows.
"""


def held(live):
    return list(map(json.loads, read_everything(live.broker)))


def test_each_type_goes_to_its_topic(live, send):
    events = list(Organisation(people=12).events())
    send(events)
    topics = {"email": "email", "chat": "email", "bookmark": "bookmark", "file": "file"}
    for topic in "email", "bookmark", "file", "people":
        ends = [end for source, end in live.ends().items() if f".{topic}/" in source]
        assert sum(ends) == sum(topics.get(one["type"], "people") == topic for one in events)


def test_invalid_event_is_refused_before_any_of_its_group_is_sent(live, send):
    with pytest.raises(InvalidEventError, match="sender"):
        send([mail(1), mail(2, sender=" ")])
    with pytest.raises(InvalidEventError, match="JSON"):
        send([mail(3, text=object())])
    assert held(live) == []


def test_every_failed_delivery_is_reported_with_its_event(caplog):
    with embedded_kafka() as address:
        producer = Producer(address, timeout=1)
        producer.deliver([mail(0)])
    for event in mails(1, 20):
        producer.send(event)
    with pytest.raises(DeliveryError, match="19 events did not reach Kafka") as error:
        producer.close()
    failed = sorted(
        (failure.event for failure in error.value.failures), key=lambda one: one["time"]
    )
    assert failed == mails(1, 20)
    assert caplog.text.count("an event did not reach Kafka") == 1


def test_program_that_ends_without_closing_loses_nothing(live):
    program = f"""
from tiecast import Producer
from tiecast.streams.kafka.broker import Broker
Producer(Broker({live.broker.address!r}, {live.broker.topic_prefix!r})).send({mail(1)!r})
"""
    subprocess.run([sys.executable, "-c", program], check=True)
    assert held(live) == [mail(1)]


def test_redacted_events_give_the_same_state_as_plain_ones(live, new_store, play, cli, tmp_path):
    events = [*Organisation(people=12).events(), mail(1, "ann@example.org", "zed@outside.org")]
    domains = ["example.org"]
    with Producer(live.broker, terms=True, secret="s3cret", member_domains=domains) as producer:
        producer.deliver(events)
    redacted = held(live)
    assert not any({"text", "subject"} & event.keys() for event in redacted)
    assert "@example.org" not in json.dumps(redacted)
    assert "outside" not in json.dumps(redacted)
    stores = [new_store(secret_check=secret_check("s3cret"), member_domains=domains) for _ in "ab"]
    (tmp_path / "events.jsonl").write_text(lines(events))
    cli("train", "events.jsonl", "--out", "model")
    model = load_model("model")
    for store, some in zip(stores, (events, redacted), strict=True):
        store.atomically(lambda transaction: pin(transaction, model))
        play(store, some, "s3cret")
    assert_agreement(*stores)


def test_publish_takes_mail_and_sends_the_rest_of_a_faulty_file(live, live_cli, tmp_path):
    (tmp_path / "a.mbox").write_text(MBOX)
    (tmp_path / "b.jsonl").write_text(lines([mail(1), {"type": "email"}, mail(2)]))
    result = live_cli("publish", "a.mbox", "b.jsonl")
    assert result.exit_code == 1
    assert "b.jsonl:2" in result.stderr
    subjects = [event.get("subject", "") for event in held(live) if event["type"] == "email"]
    assert sorted(subjects) == ["", "", "Pipelines"]


def test_publish_hashes_names_by_the_rules_of_the_store(live, live_cli, monkeypatch):
    monkeypatch.setenv("TIECAST_SECRET", "s3cret")
    live_cli("replay", "-", "--member-domains", "x.org", input=lines([mail(0, text="")]))
    live_cli("publish", "-", "--hash-names", input=lines([mail(1, recipient="zed@outside.org")]))
    [event] = held(live)
    assert event["sender"] == keyed_name("ann@x.org", "s3cret")
    assert event["recipients"][0].startswith("noreply+")
    monkeypatch.setenv("TIECAST_SECRET", "mistyped")
    assert "another secret" in live_cli("publish", "-", "--hash-names", input="").stderr


@pytest.mark.parametrize("arguments", [["worker"], ["publish", "-"], ["record"]])
def test_unreachable_kafka_is_one_line(cli, arguments):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        result = cli(*arguments, "--kafka", address, input=lines([mail(1)]))
    assert result.exit_code == 1
    assert result.stderr == f"Error: cannot reach Kafka at {address}: Connection refused\n"


def test_forked_children_deliver_and_leave_the_parents_events_to_it(live):
    program = f"""
import os
from tiecast import Producer
from tiecast.streams.kafka.broker import Broker
producer = Producer(Broker({live.broker.address!r}, {live.broker.topic_prefix!r}), timeout=20)
producer.send({mail(1)!r})
if (child := os.fork()) == 0:
    producer.deliver([{mail(2)!r}])
    producer.send({mail(3)!r})
else:
    assert os.waitpid(child, 0)[1] == 0
    producer.deliver([{mail(4)!r}])
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120)
    assert sorted(event["time"] for event in held(live)) == [1, 2, 3, 4]


def test_kafka_never_sees_a_credential_in_a_url(live, send):
    url = "https://ann:hunter2@x.org/page?token=SECRET"
    send([{"type": "bookmark", "time": 1, "user": "ann", "url": url}])
    assert [event["url"] for event in held(live)] == ["https://x.org/page"]


def test_a_preference_goes_with_the_other_events_about_people(live, send):
    send([{"type": "preference", "time": 1, "user": "ann", "hide": ["golf"]}])
    assert [source.split("/")[0] for source in live.ends()] == [live.broker.topic("people")]
