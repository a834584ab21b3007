import json

import pytest

from tests.topics.subjects import EARLY, LATE, mail, subject_of
from tiecast.state.model_files import load_model


@pytest.fixture(autouse=True)
def made_up_data(monkeypatch):
    monkeypatch.setenv("TIECAST_MIN_WRITERS", "1")


def served_model(cli):
    return json.loads(cli("lookup", "reader0").stdout)["model"]


def test_train_writes_the_model_that_replay_would_learn(cli, events_file, tmp_path):
    path = events_file(mail(EARLY, 60))
    assert cli("train", path, "--out", "model").exit_code == 0
    assert cli("status").exit_code == 1  # it made no store
    cli("replay", path)
    assert served_model(cli) == load_model("model").version
    rows = (tmp_path / "model" / "topics.tsv").read_text().splitlines()[1:]
    assert sorted(subject_of(row.split("\t")[1]) for row in rows) == EARLY


def test_train_learns_from_the_rest_when_an_event_is_rejected(cli, events_file):
    result = cli("train", events_file([*mail(EARLY, 20), {"type": "email"}]), "--out", "model")
    assert result.exit_code == 1
    assert "events.jsonl:21" in result.stderr
    assert load_model("model").topics.size == 3


def test_train_on_a_missing_file_leaves_nothing(cli, tmp_path):
    result = cli("train", "absent.jsonl", "--out", "model")
    assert (result.exit_code, len(result.stderr.splitlines())) == (1, 1)
    assert not (tmp_path / "model").exists()


def test_a_pinned_model_stays_until_it_is_switched_or_unpinned(cli, events_file):
    early, late = events_file(mail(EARLY, 60)), events_file(mail(LATE, 200, seed=1), "late.jsonl")
    cli("train", early, "--out", "early")
    cli("train", late, "--out", "late")
    cli("replay", early, late, "--model", "early")
    assert served_model(cli) == load_model("early").version

    refusal = cli("retrain")
    assert refusal.exit_code == 1
    assert "--unpin" in refusal.stderr

    assert cli("retrain", "--model", "late").exit_code == 0
    assert served_model(cli) == load_model("late").version
    assert "learned 6 topics from 260 documents" in cli("retrain", "--unpin").stderr


def test_retrain_takes_up_a_new_number_of_topics(cli, events_file):
    cli("replay", events_file(mail(EARLY, 1_200)))
    cli("configure", "--topics", 2)
    assert "learned 2 topics" in cli("retrain").stderr


def test_an_operator_edits_a_pinned_model(cli, events_file):
    path = events_file(mail(["gas"], 20))
    cli("train", path, "--out", "model")
    cli("replay", path, "--model", "model")
    assert cli("stop-words", "Tariffs", "gas").stdout.split() == ["gas", "tariffs"]
    assert "tariff" not in cli("topics").stdout
    assert cli("stop-words", "--remove", "gas").stdout.split() == ["tariffs"]
    assert cli("edit-topic", 0, "--label", "Transport").exit_code == 0
    assert "Transport" in cli("lookup", "reader0").stdout
    assert "no topic 7" in cli("edit-topic", 7, "--hide").stderr
    assert "one word" in cli("stop-words", "natural gas").stderr
