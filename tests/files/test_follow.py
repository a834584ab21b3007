import json
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.files import dovecot
from tests.files.test_mail import mail
from tests.live.deployment import Deployment
from tests.live.processes import TIECAST, own_environment, wait_until
from tiecast.errors import BrokerError, InputError
from tiecast.streams.importers import follow as following
from tiecast.streams.importers.follow import ImapInbox, MaildirInbox, follow
from tiecast.streams.importers.source import ImportOptions
from tiecast.streams.importers.summary import ImportSummary
from tiecast.streams.kafka.embedded import embedded_kafka


@pytest.fixture(scope="module")
def running_server():
    if not dovecot.is_installed():
        pytest.skip("needs Dovecot 2.3: apt-get install dovecot-imapd")
    with dovecot.Dovecot() as server:
        yield server


@pytest.fixture
def server(running_server, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", running_server.authority)
    return running_server


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr(following, "POLL_SECONDS", 0.02)


def numbered(number, **headers):
    return mail(f"valve {number}", {"Message-ID": f"<{number}>"}, **headers)


def imap(url, password=dovecot.PASSWORD):
    return ImapInbox(url, password, "kafka", from_start=False)


@contextmanager
def followed(inbox, fail_once_at=None):
    """Yields a function that waits for a number of events, and gives them."""
    events, stop, failures = [], threading.Event(), [fail_once_at]

    def deliver(payloads):
        if len(events) in failures:
            failures.clear()
            raise BrokerError("Kafka is away")
        events.extend(map(json.loads, payloads))

    def first(count):
        wait_until(lambda: ended.result() if ended.done() else len(events) >= count, seconds=30)
        return events

    with ThreadPoolExecutor() as threads:
        ended = threads.submit(follow, [inbox], deliver, ImportOptions(), ImportSummary(), stop)
        try:
            yield first
        finally:
            stop.set()


def ids(events):
    return [int(event["id"]) for event in events]


@pytest.mark.parametrize("scheme", ["imaps", "imap"])
def test_imap_resumes_through_an_outage_and_a_restart_and_changes_nothing(server, scheme):
    url = server.url(folder := f"Work {scheme}", scheme)
    server.deliver(quoted := f'"{folder}"', numbered(1))
    with followed(imap(url), fail_once_at=1) as first:
        first(1)
        server.deliver(quoted, numbered(0), flags=r"\Draft")
        server.deliver(quoted, numbered(2))
        assert ids(first(2)) == [1, 2]
    server.deliver(quoted, numbered(3))
    with followed(imap(url)) as first:
        assert ids(first(1)) == [3]
    with server.session() as session:
        session.select(quoted, readonly=True)
        assert session.search(None, "SEEN") == ("OK", [b""])


def test_a_folder_that_is_renumbered_while_followed_gives_the_same_events_again(server):
    server.deliver("Old", numbered(1), numbered(2))
    with followed(imap(server.url("Old"))) as first:
        first(2)
        with server.session() as session:
            session.delete("Old")
        server.deliver("Old", numbered(3), numbered(2))
        events = first(4)
    assert ids(events) == [1, 2, 3, 2]
    assert events[1] == events[3]


@pytest.mark.parametrize(
    ("folder", "password", "trusted", "cause"),
    [
        ("INBOX", dovecot.PASSWORD, False, "certificate verify failed.*SSL_CERT_FILE"),
        ("INBOX", "wrong", True, "Authentication failed"),
        ("Missing", dovecot.PASSWORD, True, "doesn't exist"),
    ],
)
def test_a_mailbox_that_cannot_be_opened_says_why(
    server, monkeypatch, folder, password, trusted, cause
):
    if not trusted:
        monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(InputError, match=cause), followed(imap(server.url(folder), password)) as f:
        f(1)


def test_a_password_in_the_url_is_refused_and_not_repeated():
    with pytest.raises(InputError, match=r"^others can see a password in a URL; set \w+$"):
        imap("imaps://ann:made-up@127.0.0.1/INBOX")


def test_a_maildir_gives_each_message_once_through_renames_and_restarts(write, tmp_path):
    def inbox(from_start=False):
        return MaildirInbox(tmp_path, "kafka", from_start=from_start)

    def deliver(name, number):
        write("tmp/unfinished", numbered(number)).rename(tmp_path / name)

    write("cur/1.host:2,S", numbered(1))
    for folder in ("new", ".Sent/new", ".Sent/cur"):
        (tmp_path / folder).mkdir(parents=True)
    with followed(inbox(), fail_once_at=1) as first:
        first(1)
        deliver("new/2.host", 2)
        first(2)
        (tmp_path / "new/2.host").rename(tmp_path / "cur/2.host:2,S")
        deliver(".Sent/cur/3.host:2,S", 3)
        assert ids(first(3)) == [1, 2, 3]
    deliver("new/4.host", 4)
    with followed(inbox()) as first:
        assert ids(first(1)) == [4]
    with followed(inbox(from_start=True)) as first:
        assert sorted(ids(first(4))) == [1, 2, 3, 4]


def test_a_mail_delivered_to_dovecot_changes_a_profile_through_kafka(server, tmp_path, redis_url):
    with embedded_kafka() as kafka, Deployment(tmp_path, kafka, redis_url, min_writers=1) as live:
        live.start_worker("--stages", "ingest,train,propagate")
        environment = own_environment(**live.settings, imap_password=dovecot.PASSWORD)
        command = [*TIECAST, "publish", "--follow", server.url("INBOX")]
        with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE) as publisher:
            try:
                server.deliver("INBOX", mail("The gas pipeline needs a valve. Gas pipelines leak."))
                key = f"{live.settings['namespace']}:person:bob@x.org"
                live.wait_until(lambda: b"gas" in (live.store.redis.get(key) or b""), seconds=120)
            finally:
                publisher.terminate()
            assert b"1 valid event: 1 email" in publisher.communicate()[1]
        assert publisher.returncode == 0
