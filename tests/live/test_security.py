"""TLS, SASL and ACLs, on a broker of this file's own."""

import re
from collections import defaultdict
from pathlib import Path

import pytest
import trustme
from cryptography.hazmat.primitives import serialization

from tests.live.apache_kafka import ApacheKafka
from tests.live.deployment import Deployment
from tests.live.samples import mails
from tiecast.errors import BrokerError, SettingsError
from tiecast.state.tallies import read_counts
from tiecast.streams.kafka.broker import Broker
from tiecast.streams.kafka.producer import DeliveryError, Producer
from tiecast.streams.kafka.reader import read_everything

PASSWORD = "not-for-logs"
MODULES = "org.apache.kafka.common.security"
# Each user's arguments to kafka-acls.sh, as the manual gives them.
RIGHTS = defaultdict(list)
for user, rights in re.findall(
    r"^\$ allow User:(\w+) (.*)",
    (Path(__file__).parents[2] / "docs/operations.md").read_text(),
    re.M,
):
    RIGHTS[user].append(rights.split())


@pytest.fixture(scope="module")
def secured(apache, tmp_path_factory):
    """Each listener's address, and the folder of certificates."""
    folder, authority = tmp_path_factory.mktemp("secured"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    for name in "127.0.0.1", "client":
        issued = authority.issue_cert(name)
        key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None)
        pkcs8 = key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        (folder / f"{name}.pem").write_bytes(pkcs8 + issued.cert_chain_pems[0].bytes())
    properties = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "127.0.0.1.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": folder / "ca.pem",
        "listener.name.mutual.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
        "listener.name.login.plain.sasl.jaas.config": (
            f"{MODULES}.plain.PlainLoginModule required "
            + " ".join(f'user_{name}="{PASSWORD}"' for name in ("ann", *RIGHTS))
            + ";"
        ),
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS;User:ann;User:client",
        "ssl.principal.mapping.rules": "RULE:^.+$/client/",
        "listener.name.login.scram-sha-512.sasl.jaas.config": (
            f"{MODULES}.scram.ScramLoginModule required;"
        ),
    }
    scram = "--add-scram", f"SCRAM-SHA-512=[name=ann,password={PASSWORD}]"
    listeners = {"MUTUAL": "SSL", "LOGIN": "SASL_SSL"}
    with ApacheKafka(folder, listeners, properties, scram) as kafka:
        for user, rules in RIGHTS.items():
            for rule in rules:
                kafka.run(
                    *("org.apache.kafka.tools.AclCommand", "--bootstrap-server", kafka.address),
                    *("--add", "--allow-principal", f"User:{user}", *rule),
                )
        yield kafka.addresses, folder


def login(secured, way):
    addresses, folder = secured
    trust = {"kafka_ca_file": str(folder / "ca.pem")}
    if way == "certificate":
        own = {"kafka_security_protocol": "SSL", "kafka_cert_file": str(folder / "client.pem")}
        return {"kafka": addresses["MUTUAL"]} | trust | own
    own = {"kafka_security_protocol": "SASL_SSL", "kafka_sasl_mechanism": way}
    own |= {"kafka_username": "ann", "kafka_password": PASSWORD}
    return {"kafka": addresses["LOGIN"]} | trust | own


@pytest.mark.parametrize("way", ["certificate", "PLAIN", "SCRAM-SHA-512"])
def test_producer_worker_and_reader_log_in(secured, redis_url, tmp_path, start_ingest, caplog, way):
    caplog.set_level("INFO")
    with Deployment(tmp_path, redis=redis_url, **login(secured, way)) as deployment:
        with Producer(deployment.broker) as producer:
            producer.deliver(mails(0, 5))
        start_ingest(deployment).catch_up().stop()
        assert read_counts(deployment.store)["applied"] == 5
        assert len(list(read_everything(deployment.broker))) == 5
    assert PASSWORD not in caplog.text


def test_the_manuals_acls_are_enough_and_a_missing_right_is_named(
    secured, redis_url, tmp_path, start_ingest
):
    def deployed(user):
        settings = login(secured, "PLAIN") | {"kafka_username": user, "topic_prefix": "tiecast"}
        return Deployment(tmp_path, redis=redis_url, namespace="tiecast", **settings)

    live, tie = deployed("worker"), {"type": "tie", "time": 1, "user": "ann", "other": "bob"}
    worker = live.start_worker("--stages", "ingest,train").wait_until_ready()
    with live, Producer(deployed("producer").broker) as producer:
        with pytest.raises(DeliveryError, match=r"1 event .*not let .* tiecast\.people"):
            producer.deliver([*mails(0, 5), tie])
        live.wait_until_read()
        live.run("forget", "p1")
        assert worker.stop() == 0
    assert read_counts(live.store)["applied"] == 5
    assert len(list(read_everything(deployed("recorder").broker))) == 5
    with pytest.raises(BrokerError, match=r"not let this user READ the topic tiecast\.email"):
        read_everything(deployed("producer").broker)
    with pytest.raises(BrokerError, match=r"not let this user use the topic tiecast\.blocks"):
        start_ingest(deployed("recorder"))


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"kafka_password": "wrong-but-secret"}, "Invalid username or password"),
        ({"kafka_ca_file": None}, "certificate verify failed"),
    ],
)
def test_failed_login_names_the_cause(secured, redis_url, tmp_path, mistake, cause):
    broker = Deployment(tmp_path, redis=redis_url, **login(secured, "PLAIN") | mistake).broker
    with pytest.raises(BrokerError, match=cause) as failure:
        Producer(broker)
    assert broker.password not in str(failure.value) + repr(broker)


@pytest.mark.parametrize(
    "fields",
    [
        {"address": "kafka"},
        {"address": "kafka://host:9092"},
        {"address": "host:99999"},
        {"topic_prefix": "no spaces"},
        {"security_protocol": "TLS"},
        {"username": "ann", "password": PASSWORD},
        {"security_protocol": "SASL_SSL"},
        {"ca_file": "ca.pem"},
    ],
)
def test_settings_that_cannot_work_or_would_be_ignored_are_refused(fields):
    with pytest.raises(SettingsError):
        Broker(**{"address": "127.0.0.1:9092"} | fields)
