"""Moto, which stands in for S3."""

import os
import re
import sys

from tests.servers.hosts import Host
from tests.servers.server import Server


def aws_environment(endpoint):
    """With these, a client uses none of the user's own settings, and asks nobody for any."""
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ENDPOINT_URL_S3": endpoint,
        "AWS_ACCESS_KEY_ID": "invented-key",
        "AWS_SECRET_ACCESS_KEY": "invented-secret",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
    }


class MotoS3(Server):
    def __init__(self, folder, host=Host()):  # noqa: B008
        super().__init__(folder)
        self.host, self._prefix = host.ip, host.prefix
        self.environment = aws_environment(self.endpoint)

    @property
    def endpoint(self):
        return f"http://{self.address}"

    def command(self):
        return [
            *self._prefix,
            sys.executable,
            "-m",
            "moto.server",
            "-H",
            self.host,
            "-p",
            self.port,
        ]

    def is_ready(self):
        return "Running on" in self.log()

    def requests(self):
        """The client's address, the method and the path of each so far."""
        return re.findall(r'(?m)^([\d.]+) .*?"(?:\x1b\[\d+m)*([A-Z]+) (\S+)', self.log())
