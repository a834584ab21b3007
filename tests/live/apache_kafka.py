"""One real Apache Kafka node on loopback, from Maven Central. Needs Java 17 and `mvn`.

`python -m tests.live.apache_kafka` downloads it ahead of time.
"""

import base64
import hashlib
import socket
import subprocess
import time
import uuid
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

POM = Path(__file__).with_name("pom.xml")
COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"


def class_path():
    version = hashlib.sha256(POM.read_bytes()).hexdigest()[:12]
    jars = user_cache_path("tiecast", ensure_exists=True) / f"kafka-{version}"
    with FileLock(f"{jars}.lock"):
        if not jars.exists():
            partial = jars.with_suffix(".partial")
            maven = ["mvn", "-B", "-q", "-f", POM, COPY_JARS, f"-DoutputDirectory={partial}"]
            subprocess.run(maven, check=True)
            partial.rename(jars)
    return f"{jars}/*"


def java(main_class, *arguments):
    """The command line of one of Kafka's programs."""
    return [
        *("java", "-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"),
        "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
        *("-cp", class_path(), main_class, *map(str, arguments)),
    ]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class ApacheKafka:
    """A KRaft node that keeps its data and its ports through `kill` and `start`.

    `listeners` maps further listeners' names to their security protocols. `properties` are added
    to the broker's configuration, and `format_options` to the formatting of its storage.
    """

    def __init__(self, folder, listeners=None, properties=None, format_options=()):
        folder.mkdir(parents=True, exist_ok=True)
        protocols = {"CONTROLLER": "PLAINTEXT", "OPEN": "PLAINTEXT", **(listeners or {})}
        self.addresses = {name: f"127.0.0.1:{free_port()}" for name in protocols}
        self.address = self.addresses["OPEN"]
        self._log = folder / "kafka.log"
        self._configuration = folder / "server.properties"
        configuration = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{self.addresses['CONTROLLER']}",
            "controller.listener.names": "CONTROLLER",
            "inter.broker.listener.name": "OPEN",
            "listeners": ",".join(f"{name}://{at}" for name, at in self.addresses.items()),
            "listener.security.protocol.map": ",".join(map(":".join, protocols.items())),
            "log.dirs": folder / "data",
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "broker.session.timeout.ms": 4000,
            "broker.heartbeat.interval.ms": 500,
            "log.cleaner.backoff.ms": 500,
            **(properties or {}),
        }
        self._configuration.write_text("".join(f"{k}={v}\n" for k, v in configuration.items()))
        cluster = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        formatting = ["format", f"--cluster-id={cluster}", "--config", self._configuration]
        self.run("kafka.tools.StorageTool", *formatting, *format_options)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        with self._log.open("ab") as log:
            command = java("kafka.Kafka", self._configuration)
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        deadline = time.monotonic() + 180
        while not self._answers():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"Kafka did not start:\n{self._log.read_text()[-3000:]}")
            time.sleep(0.2)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def run(self, main_class, *arguments, stdin=b""):
        """Run one of Kafka's own tools, and return what it printed."""
        done = subprocess.run(java(main_class, *arguments), input=stdin, capture_output=True)
        if done.returncode:
            raise RuntimeError((done.stdout + done.stderr).decode())
        return done.stdout.decode()

    def _answers(self):
        """Kafka opens its port before it serves, so send it an ApiVersions request."""
        host, port = self.address.split(":")
        try:
            with socket.create_connection((host, int(port)), timeout=5) as connection:
                connection.sendall(bytes.fromhex("0000000a 0012 0000 00000001 0000"))
                return bool(connection.recv(4))
        except OSError:
            return False


if __name__ == "__main__":
    print(class_path())
