"""Prism, Beam's own portable job server."""

from tests.servers.server import Server


class Prism(Server):
    def __init__(self, folder, binary):
        super().__init__(folder)
        self._binary = binary

    @property
    def flags(self):
        return [
            "--runner=PrismRunner",
            f"--job_endpoint={self.address}",
            "--environment_type=LOOPBACK",
        ]

    def command(self):
        # It listens on localhost only, but for its web page.
        return [self._binary, "--job_port", self.port, "--serve_http=false", "--log_level=warn"]
