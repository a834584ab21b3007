"""Where Kafka is, how to log in, and what the topics are called."""

import re
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tiecast.errors import SettingsError
from tiecast.streams.events import MAX_EVENT_BYTES

if TYPE_CHECKING:
    from tiecast.settings import Settings

EVENT_TOPICS = ("email", "bookmark", "file", "people")
EVENT_PARTITIONS = 6
# The largest event, with room for the framing of its record batch.
MAX_MESSAGE_BYTES = MAX_EVENT_BYTES + 1_024
_PROTOCOLS = ("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
_MECHANISMS = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")


@dataclass(frozen=True)
class Broker:
    """A Kafka cluster. `address` is HOST:PORT, or several with commas between them.

    >>> Broker("kafka:9092", topic_prefix="trial").event_topics
    ['trial.email', 'trial.bookmark', 'trial.file', 'trial.people']
    """

    address: str
    topic_prefix: str = "tiecast"
    security_protocol: str = "PLAINTEXT"
    sasl_mechanism: str = "PLAIN"
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    ca_file: Path | str | None = None
    cert_file: Path | str | None = None
    key_file: Path | str | None = None

    def __post_init__(self) -> None:
        for server in self.servers:
            port = server.rpartition(":")[2]
            if not re.fullmatch(r"[^/@\s]+:\d+", server) or int(port) > 65_535:
                raise SettingsError("the Kafka address must look like HOST:PORT")
        if not re.fullmatch(r"[\w.-]{1,200}", self.topic_prefix, re.ASCII):
            raise SettingsError("a topic prefix may hold only letters, digits, `_`, `.` and `-`")
        if self.security_protocol not in _PROTOCOLS:
            raise SettingsError(f"kafka_security_protocol must be one of {', '.join(_PROTOCOLS)}")
        if self.sasl_mechanism not in _MECHANISMS:
            raise SettingsError(f"kafka_sasl_mechanism must be one of {', '.join(_MECHANISMS)}")
        if not self._uses_sasl == bool(self.username) == bool(self.password):
            raise SettingsError(
                "kafka_username and kafka_password go together with a kafka_security_protocol "
                "of SASL_SSL or SASL_PLAINTEXT"
            )
        if (self.ca_file or self.cert_file or self.key_file) and not self._uses_tls:
            raise SettingsError("TLS files need a kafka_security_protocol of SSL or SASL_SSL")

    @classmethod
    def from_settings(cls, settings: "Settings") -> "Broker":
        if not settings.kafka:
            raise SettingsError("no Kafka is set; give --kafka HOST:PORT, or try `tiecast demo`")
        return cls(
            settings.kafka,
            settings.topic_prefix,
            (settings.kafka_security_protocol or cls.security_protocol).upper(),
            (settings.kafka_sasl_mechanism or cls.sasl_mechanism).upper(),
            settings.kafka_username,
            settings.kafka_password,
            settings.kafka_ca_file,
            settings.kafka_cert_file,
            settings.kafka_key_file,
        )

    @property
    def servers(self) -> list[str]:
        return [server.strip() for server in self.address.split(",")]

    @property
    def event_topics(self) -> list[str]:
        return [self.topic(name) for name in EVENT_TOPICS]

    def topic(self, name: str) -> str:
        return f"{self.topic_prefix}.{name}"

    def stage_topic(self, stage: str) -> str:
        """An empty topic. Whoever is assigned its first partition owns the stage."""
        return self.topic(f"stage.{stage}")

    def client_options(self) -> dict[str, Any]:
        """The keywords that kafka-python and aiokafka share."""
        options: dict[str, Any] = {
            "bootstrap_servers": self.servers,
            "client_id": "tiecast",
            "security_protocol": self.security_protocol,
        }
        if self._uses_sasl:
            options["sasl_mechanism"] = self.sasl_mechanism
            options["sasl_plain_username"] = self.username
            options["sasl_plain_password"] = self.password
        if self._uses_tls:
            options["ssl_context"] = self._tls_context()
        return options

    @property
    def _uses_sasl(self) -> bool:
        return self.security_protocol.startswith("SASL")

    @property
    def _uses_tls(self) -> bool:
        return self.security_protocol.endswith("SSL")

    def _tls_context(self) -> ssl.SSLContext:
        try:
            context = ssl.create_default_context(cafile=self.ca_file)
            if self.cert_file:
                context.load_cert_chain(self.cert_file, self.key_file)
        except OSError as error:
            raise SettingsError(f"cannot load the TLS files for Kafka: {error}") from None
        return context
