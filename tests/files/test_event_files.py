import gzip
import io
import lzma
import os
import random
import sys
import tracemalloc
from itertools import chain

import pytest

from tiecast.errors import InputError, InvalidEventError
from tiecast.streams.events import MAX_EVENT_BYTES, decode
from tiecast.streams.importers import blocks
from tiecast.streams.importers import event_files as files
from tiecast.streams.importers.event_files import read_files

LINES = [b'{"type":"tie","time":%d,"user":"ann","other":"bob"}' % n for n in range(3000)]
CONTENT = b"\n".join(LINES) + b"\n"
PACKERS = {"": bytes, ".gz": gzip.compress, ".xz": lambda data: lzma.compress(data, preset=0)}


def payloads(*paths):
    return [payload for chunk in read_files(paths) for payload in chunk.payloads]


@pytest.mark.parametrize("suffix", PACKERS)
@pytest.mark.parametrize("block_bytes", [257, 4 << 20])
def test_compression_and_block_size_do_not_change_the_chunks(
    write, monkeypatch, suffix, block_bytes
):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", block_bytes)
    monkeypatch.setattr(files, "CHUNK_EVENTS", 1300)
    two_members = PACKERS[suffix](CONTENT[:5000]) + PACKERS[suffix](CONTENT[5000:])
    chunks = list(read_files([write(f"events.jsonl{suffix}", two_members)]))
    assert [chunk.payloads for chunk in chunks] == [LINES[:1300], LINES[1300:2600], LINES[2600:]]
    assert list(chunks[2].places) == list(range(2601, 3001))


def test_large_events_make_shorter_chunks(write, monkeypatch):
    monkeypatch.setattr(files, "CHUNK_BYTES", 10_000)
    chunks = list(read_files([write("events.jsonl", CONTENT)]))
    assert max(sum(map(len, chunk.payloads)) for chunk in chunks) < 10_100
    assert [payload for chunk in chunks for payload in chunk.payloads] == LINES


def test_splitting_equals_bytes_split_wherever_the_blocks_end():
    draw = random.Random(0)
    for _ in range(500):
        data = bytes(draw.choices(b"ab\nF", k=40)) + b"b"
        size, separator = draw.randint(1, 12), draw.choice([b"\n", b"\nF", b"\nFa"])
        pieces = [data[start : start + size] for start in range(0, len(data), size)]
        records = chain.from_iterable(blocks.split_blocks(pieces, separator, limit=5))
        assert list(records) == [record[:6] for record in data.split(separator)]


def test_a_windows_file_gives_the_same_events_and_true_line_numbers(write):
    path = write("events.jsonl", b"\xef\xbb\xbf%s\r\n\r\n  \r\n%s" % (LINES[0], LINES[1]))
    [chunk] = read_files([path])
    assert list(map(decode, chunk.payloads)) == list(map(decode, LINES[:2]))
    assert list(chunk.places) == [1, 4]


def test_utf16_is_named_as_the_cause(write):
    with pytest.raises(InputError, match="UTF-16; save it as UTF-8"):
        payloads(write("events.jsonl", CONTENT.decode().encode("utf-16")))


@pytest.mark.parametrize(
    ("name", "content"), [("events.jsonl", CONTENT), ("one.eml", b"From: a@x.org\nTo: b@x.org\n")]
)
def test_carriage_returns_alone_are_named_as_the_cause(write, name, content):
    with pytest.raises(InputError, match="CR alone"):
        payloads(write(name, content.replace(b"\n", b"\r")))


def test_standard_input_is_read(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CONTENT)))
    assert payloads("-") == LINES


def test_checked_events_do_not_wait_for_a_pipe_to_end(monkeypatch, summary):
    reader, writer = os.pipe()
    with os.fdopen(reader) as stdin, os.fdopen(writer, "wb", buffering=0) as pipe:
        monkeypatch.setattr(sys, "stdin", stdin)
        chunks = read_files(["-"], summary=summary)
        for line in LINES[:2]:
            pipe.write(line + b"\n")
            assert next(chunks).payloads == [line]


def test_an_overlong_line_is_rejected_alone_and_never_held_whole(tmp_path):
    path = tmp_path / "events.jsonl"
    with path.open("wb") as file:
        file.write(LINES[0] + b"\n")
        file.seek(40 * MAX_EVENT_BYTES)
        file.write(b"\n" + LINES[1])
    tracemalloc.start()
    first, long, last = payloads(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [first, last] == LINES[:2]
    assert peak < 10 * MAX_EVENT_BYTES
    with pytest.raises(InvalidEventError, match="larger than"):
        decode(long)


@pytest.mark.parametrize("suffix", [".gz", ".xz"])
def test_a_truncated_archive_fails_after_its_whole_lines(write, read, suffix):
    packed, events = PACKERS[suffix](CONTENT), []
    with pytest.raises(InputError, match="cut short"):
        read(write(f"events.jsonl{suffix}", packed[: len(packed) * 3 // 4]), into=events)
    assert len(events) > 1000
    assert [event["time"] for event in events] == list(range(len(events)))


@pytest.mark.parametrize("suffix", [".gz", ".xz"])
def test_a_wrongly_named_archive_is_one_clear_error(write, suffix):
    with pytest.raises(InputError, match=f"not a {suffix} file"):
        payloads(write(f"events.jsonl{suffix}", CONTENT))


def test_a_missing_file_fails_before_any_event(write, tmp_path):
    with pytest.raises(InputError, match="no such file"):
        next(read_files([write("events.jsonl", CONTENT), tmp_path / "gone.jsonl"]))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("links.html", "<!DOCTYPE NETSCAPE-Bookmark-file-1>", "--user"),
        ("links.csv", "url\nhttps://a.example", "--user"),
        ("notes.md", "valves", "--user"),
        ("ties.csv", "ann,bob", "no header"),
        ("takeout.zip", "PK", "unpack"),
    ],
)
def test_an_unusable_file_fails_before_any_event(write, name, content, cause):
    with pytest.raises(InputError, match=cause):
        next(read_files([write("events.jsonl", CONTENT), write(name, content)]))


def test_progress_ends_at_the_size_on_disk(write):
    paths = [write("a.jsonl", CONTENT), write("b.jsonl.gz", gzip.compress(CONTENT))]
    steps = []
    list(read_files(paths, on_progress=lambda *step: steps.append(step)))
    size = sum(path.stat().st_size for path in paths)
    assert steps == [(len(CONTENT), size), (size, size)]
