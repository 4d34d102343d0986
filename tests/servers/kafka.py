"""A single Kafka broker, which is its own controller."""

import base64
import socket
import struct
import subprocess
import uuid

from tests.servers.server import Server, free_port

# Asks for the API's versions, in version 0 of that request and with no client name.
_GREETING = struct.pack(">ihhih", 10, 18, 0, 1, -1)


class KafkaBroker(Server):
    """Keeps its address and its messages across `stop`, `kill` and `restart`.

    `jars` is the folder that `.ci/cluster` fills. `settings` are added to server.properties.
    """

    def __init__(self, folder, jars, settings=None):
        super().__init__(folder)
        # These tests are short, so Java's optimising compiler would never repay its time.
        self._java = ["java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-cp", f"{jars}/*"]
        self._properties = self.folder / "server.properties"
        controller = f"{self.host}:{free_port()}"
        usual = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{controller}",
            "log.dirs": self.folder / "data",
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "group.initial.rebalance.delay.ms": 0,
            "broker.heartbeat.interval.ms": 500,
            "broker.session.timeout.ms": 3000,  # how long a killed broker is kept from returning
        }
        lines = (f"{name}={value}\n" for name, value in (usual | (settings or {})).items())
        self._properties.write_text("".join(lines))
        cluster = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        tool = [*self._java, "kafka.tools.StorageTool", "format", f"--cluster-id={cluster}"]
        subprocess.run([*tool, "--config", self._properties], check=True, capture_output=True)

    def command(self):
        return [*self._java, "kafka.Kafka", self._properties]

    def is_ready(self):
        """It opens its port some time before it answers."""
        try:
            with socket.create_connection((self.host, self.port), timeout=1) as connection:
                connection.sendall(_GREETING)
                return bool(connection.recv(1))
        except OSError:
            return False
