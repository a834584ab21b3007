import json
import re
from pathlib import Path

import jsonschema
import pytest

from tiecast.errors import InvalidEventError
from tiecast.streams.events import decode, encode
from tiecast.streams.generate import Organisation

TIE = {"type": "tie", "time": 0, "user": "ann", "other": "bob"}


@pytest.fixture
def schema(cli):
    schema = json.loads(cli("schema").stdout)
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


def test_generated_and_documented_events_fit_the_schema_and_the_decoder(schema):
    page = (Path(__file__).parents[2] / "docs" / "events.md").read_text()
    documented = re.findall(r'^\{"type".*', page, re.MULTILINE)
    generated = {event["type"]: event for event in Organisation(10).events()}
    assert documented
    for event in [*map(json.loads, documented), *generated.values()]:
        assert schema.is_valid(event)
        assert decode(encode(event))


@pytest.mark.parametrize(
    "change", [{"type": "meeting"}, {"count": 0}, {"other": None}, {"user": "a" * 2000}]
)
def test_the_schema_refuses_what_the_decoder_refuses(schema, change):
    assert not schema.is_valid(TIE | change)
    with pytest.raises(InvalidEventError):
        decode(encode(TIE | change))


def test_validate_names_the_bad_line_and_a_misspelt_field(cli, write):
    path = write("events.jsonl", b"\n".join(map(encode, [TIE | {"cuont": 2}, TIE | {"count": 0}])))
    result = cli("validate", path)
    assert result.exit_code == 1
    assert "1 valid event: 1 tie" in result.stdout
    assert "unknown field 'cuont'" in result.stdout
    assert "events.jsonl:2: Expected `int` >= 1" in result.stderr


def test_validate_accepts_what_a_worker_accepts_in_an_unknown_field(cli, write):
    path = write("events.jsonl", encode(TIE)[:-1] + b', "\xff": 1}')
    assert cli("validate", path).stdout == "1 valid event: 1 tie\n"


def test_validating_an_empty_file_is_an_error(cli, write):
    result = cli("validate", write("events.jsonl", ""))
    assert (result.exit_code, "found no events" in result.stderr) == (1, True)


def test_import_keeps_events_apart_from_its_report(cli, write):
    result = cli("import", write("ties.csv", "user,other,time\nann,bob,1970-01-01\n"))
    assert json.loads(result.stdout) == TIE | {"count": 1}
    assert result.stderr == "1 valid event: 1 tie\n"


def test_import_never_reads_the_file_that_it_writes(cli, write, tmp_path):
    write("in/ties.csv", "user,other,time\nann,bob,1970-01-01\n")
    out = write("in/events.jsonl", encode(TIE | {"other": "cy"}))
    refused = cli("import", out, "--out", out)
    assert (refused.exit_code, "both input and output" in refused.stderr) == (1, True)
    assert json.loads(out.read_bytes())["other"] == "cy"
    cli("import", tmp_path / "in", "--out", out)
    assert json.loads(out.read_bytes()) == TIE | {"count": 1}


def test_replay_takes_importable_files_as_it_takes_their_events(cli, write, tmp_path):
    write("in/one.eml", "From: ann@x.org\nTo: bob@x.org\n\nGas pipelines and gas valves\n")
    write("in/notes.md", "# Golf\nGolf clubs and golf courses\n")
    cli("replay", tmp_path / "in", "--user", "cy@x.org")
    direct = cli("export", "people").stdout
    imported = cli("import", tmp_path / "in", "--user", "cy@x.org").stdout
    cli("replay", "--fresh", write("events.jsonl", imported))
    assert cli("export", "people").stdout == direct
    assert len(direct.splitlines()) == 3


def test_generate_writes_valid_events_and_the_truth(cli, tmp_path):
    cli("generate", "--people", "20", "--out", tmp_path / "a.jsonl", "--truth", tmp_path / "truth")
    assert "email" in cli("validate", tmp_path / "a.jsonl").stdout
    truth = list(map(json.loads, (tmp_path / "truth").read_text().splitlines()))
    assert [sum(line["interests"].values()) for line in truth] == pytest.approx([1] * 21)


def test_import_shows_the_terms_that_are_kept(cli, write):
    path = write("a.eml", "From: a@x.org\nTo: b@x.org\nSubject: Re: golf\n\n> Tennis?\nThe valve")
    event = json.loads(cli("import", "--terms", path).stdout)
    assert (event["terms"], event.get("text"), event.get("subject")) == ({"valve": 1}, None, None)
