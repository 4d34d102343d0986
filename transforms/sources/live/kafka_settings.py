"""A Kafka client's settings, from the address of a topic and a file of properties."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from transforms.errors import UserError

_ADDRESS = re.compile(r"(?i)kafka://([\w.:,\[\]-]+)/([a-z0-9._-]+)/?")
_PROPERTY = re.compile(r"([a-z][\w-]*(?:\.[\w-]+)+|debug|acks|retries)\s*[=:\s]\s*(.*)")
_JAAS_LOGIN = re.compile(r"""\b(username|password)\s*=\s*(?:(["'])((?:\\.|.)*?)\2|([^\s;]+))""")
# The files of Java's clients have these, and they mean nothing to a reader of JSON.
_OF_NO_USE = re.compile(r"schema\.registry\..*|basic\.auth\..*|.*serializer|max\.poll\.records")
_SECRET = re.compile(r"password|secret|passphrase|username|token|\.pem|\.key$|oauthbearer\.config")
_STARTS_AT_END = ("latest", "largest", "end")

_USUAL = {
    "group.id": "topictide",  # the library needs one, though no group is joined
    "fetch.wait.max.ms": "100",
    "fetch.queue.backoff.ms": "10",  # otherwise a full queue stops the reading for a second
    "queued.max.messages.kbytes": "16384",
}
_FIXED = {
    "enable.auto.commit": "false",
    "enable.auto.offset.store": "false",
    "auto.offset.reset": "error",
    "enable.partition.eof": "true",
    "allow.auto.create.topics": "false",
    "log_level": "0",
}


@dataclass(frozen=True)
class KafkaSettings:
    brokers: str
    topic: str
    properties: dict[str, str] = field(repr=False)

    @classmethod
    def of(cls, address: str, properties_path: str | None) -> Self:
        if not (parts := _ADDRESS.fullmatch(address.strip())):
            raise UserError(
                "Write a topic's address as kafka://HOST:PORT/TOPIC. A password or any other "
                "setting goes in the file of --kafka-properties."
            )
        return cls(parts[1], parts[2], _read_properties(properties_path) if properties_path else {})

    @property
    def for_admin(self) -> dict[str, str]:
        return self.properties | {"bootstrap.servers": self.brokers, "log_level": "0"}

    @property
    def for_consumer(self) -> dict[str, str]:
        return _USUAL | self.for_admin | _FIXED

    @property
    def starts_at_end(self) -> bool:
        return self.properties.get("auto.offset.reset") in _STARTS_AT_END

    @property
    def allows_gaps(self) -> bool:
        return self.properties.get("auto.offset.reset", "error") not in ("error", "none")

    def without_secrets(self, message: str) -> str:
        secrets = [value for name, value in self.properties.items() if _SECRET.search(name)]
        for secret in sorted(filter(None, secrets), key=len, reverse=True):
            message = message.replace(secret, "***")
        return message


def _read_properties(path: str) -> dict[str, str]:
    """As librdkafka names them. Of a Java client's `sasl.jaas.config`, the login is taken."""
    text = Path(path).expanduser().read_text(encoding="utf-8-sig", errors="replace")
    properties: dict[str, str] = {}
    lines = enumerate(map(str.strip, text.splitlines()), 1)
    for number, line in lines:
        if not line or line.startswith(("#", "!")):
            continue
        while line.endswith("\\"):
            line = line[:-1] + next(lines, (0, ""))[1]
        if not (found := _PROPERTY.fullmatch(line)):
            raise UserError(f"Line {number} of {path} is not a property. Write it as name=value.")
        name, value = found.groups()
        if name == "sasl.jaas.config":
            for part, _, quoted, bare in _JAAS_LOGIN.findall(value):
                properties[f"sasl.{part}"] = re.sub(r"\\(.)", r"\1", quoted) or bare
        elif not _OF_NO_USE.fullmatch(name):
            properties[name] = value
    if properties.get("auto.offset.reset") == "none":  # Java's name for it
        properties["auto.offset.reset"] = "error"
    return properties
