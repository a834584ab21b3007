"""Writes format_1/, by running the `tiecast` of commit 1f3f48c.

python -m tests.privacy.make_format_1 PATH-TO-THAT-CHECKOUT
"""

import gzip
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import redis

from tests.privacy.company import ANN, BOB, CYD, DEE, EVE, STAFF, START, conversation, lines, work
from tiecast.state.redis.embedded import scratch_redis

FOLDER = Path(__file__).parent / "format_1"
HOME, LAWYER, GONE = "ann@home.example", "counsel@law.example", STAFF[-1]
SECRET_URL = "https://ann:hunter2@wiki.example/valves?token=SECRET&page=2"
YEAR_2037 = 2_120_000_000


def events():
    page = dict(type="bookmark", time=START, tags=["valve", "pipeline"], title="Valve charts")
    file = dict(type="file", time=START, public=True, text="turbine compressor valve")
    return [
        *work(),
        *conversation([ANN, HOME, LAWYER], "custody, divorce, filing, zanzibar"),
        *conversation([BOB, CYD, DEE], "chemotherapy, wig, nausea"),
        *conversation([BOB, DEE, EVE], "quokka, marzipan"),
        page | dict(user=ANN, url=SECRET_URL),
        page | dict(user=DEE, url="https://wiki.example/charts"),
        page | dict(user=DEE, url="https://wiki.example/future", time=YEAR_2037),
        file | dict(user=ANN, file="/home/zubiri/notes/turbines.txt", title="turbines"),
        file | dict(user=DEE, file="https://files.example/manual.pdf?sig=SECRET", title="Manual"),
        dict(type="profile", time=START, user=BOB, interests=["sailing"], manager=ANN),
        dict(type="forget", time=START, user=GONE),
    ]


def as_commands(client):
    """The whole store, as commands that any Redis takes. Bytes are written as Latin-1."""
    for key in sorted(client.scan_iter("tiecast:*")):
        match client.type(key):
            case b"string":
                yield "SET", key, client.get(key)
            case b"hash":
                yield "HSET", key, *(one for pair in client.hgetall(key).items() for one in pair)
            case b"set":
                yield "SADD", key, *sorted(client.smembers(key))
            case b"zset":
                members = client.zrange(key, 0, -1, withscores=True)
                yield "ZADD", key, *(one for member, score in members for one in (score, member))
            case b"list":
                yield "RPUSH", key, *client.lrange(key, 0, -1)
            case b"stream":
                for position, fields in client.xrange(key):
                    yield "XADD", key, position, *(one for pair in fields.items() for one in pair)


def main(checkout):
    with scratch_redis() as url, tempfile.TemporaryDirectory() as folder:
        Path(folder, "events.jsonl").write_text(lines(events()))
        environment = os.environ | {"PYTHONPATH": checkout}
        for arguments in (
            ["train", "events.jsonl", "--out", FOLDER.resolve() / "model", "--topics", "6"],
            ["replay", "events.jsonl", "--redis", url, "--topics", "6", "--min-support", "2"],
        ):
            command = [sys.executable, "-m", "tiecast", *arguments]
            subprocess.run(command, cwd=folder, env=environment, check=True)
        commands = list(as_commands(redis.Redis.from_url(url)))
    text = json.dumps(commands, default=lambda value: value.decode("latin-1"))
    (FOLDER / "store.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main(sys.argv[1])
