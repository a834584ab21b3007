"""Secrets that no list knows, planted in small circles of a generated organisation."""

import logging
import random
from pathlib import Path

import pytest

from tests.privacy.company import lines, published
from tiecast import Client
from tiecast.streams.generate import Organisation


def coined(draw):
    return "".join(draw.choice("bdgkvz") + draw.choice("aiou") for _ in range(5))


def planted(draw, organisation, secret):
    """Up to nine people write it, or three write it to many, or one person keeps it."""
    work = draw.choice(list(organisation.subjects.values()))[:6]
    people = draw.sample(organisation.contributors, 9)
    kind = draw.choice(["circle", "circle", "announcement", "personal"])
    for number in range(40):
        event = dict(time=draw.randrange(organisation.start, organisation.end))
        text = " ".join([secret, *draw.sample(work, 2), secret])
        if kind == "personal":
            event |= dict(user=people[0], public=False, personal=True, title=secret, text=text)
            yield event | dict(type="file", file=f"{secret}/{number}")
            yield event | dict(type="bookmark", url=f"https://{secret}/{number}", tags=[secret])
        else:
            writers, readers = (
                (people, people) if kind == "circle" else (people[:3], organisation.people)
            )
            parties = dict(sender=draw.choice(writers), recipients=draw.sample(readers, 5))
            yield event | parties | dict(type="email", subject=secret, text=text, thread=secret)
    yield dict(type="email", time="never", sender=people[0], recipients=[], text=secret)


@pytest.mark.parametrize("seed", [0])
def test_no_secret_is_published_answered_exported_reported_or_logged(cli, caplog, seed):
    caplog.set_level(logging.DEBUG, "tiecast")
    draw, organisation = random.Random(seed), Organisation(60, seed, contributors=20, messages=500)
    secrets = [coined(draw) for _ in range(12)]
    events = [*organisation.events()]
    events += [event for secret in secrets for event in planted(draw, organisation, secret)]
    Path("events.jsonl").write_text(lines(draw.sample(events, len(events))))

    outputs = [
        cli(*command).output for command in (["replay", "events.jsonl"], ["rejected"], ["status"])
    ]
    outputs.append(cli("evaluate", "events.jsonl", "--report", "report.html").output)
    outputs.append(Path("report.html").read_text())
    with Client() as client:
        answers = [client.topics(), client.popular()]
        for person in organisation.contributors:
            answers += (
                client.person(person),
                client.why(person),
                client.similar(person),
                client.recommend(person),
            )
        assert [secret for secret in secrets if client.who(secret)] == []
        person = organisation.contributors[0]
        assert len({text.score for text in client.rank(person, secrets)}) == 1
        assert all(client.who(subject) for subject in list(organisation.subjects)[:2])
        seen = f"{published(client.store)} {answers} {outputs} {caplog.text}".lower()
    assert [secret for secret in secrets if secret in seen] == []
