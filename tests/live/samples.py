"""Small events, and writing to Kafka past tiecast's producer."""

import json

import confluent_kafka


def mail(number, sender="ann@x.org", recipient="bob@x.org", **fields):
    basics = {"type": "email", "time": number, "sender": sender, "recipients": [recipient]}
    return basics | {"text": "The gas pipelines"} | fields


def mails(first, last):
    return [mail(number, f"p{number % 7}", f"p{number % 5}x") for number in range(first, last)]


def lines(events):
    return "".join(json.dumps(event) + "\n" for event in events)


def write_raw(broker, payloads, key=None, compression="none"):
    """To the first partition of the mail topic, by a client of another make."""
    producer = confluent_kafka.Producer(
        {"bootstrap.servers": broker.address, "compression.type": compression}
    )
    for payload in payloads:
        producer.produce(broker.topic("email"), payload, key, partition=0)
    assert producer.flush(60) == 0
