"""Dask's scheduler and workers, as their own commands start them."""

import sys
from pathlib import Path

from tests.servers.hosts import Host
from tests.servers.server import Server

ROOT = Path(__file__).parents[2]


class _DaskProcess(Server):
    def __init__(self, folder, host=Host(), environment=None):  # noqa: B008
        super().__init__(folder)
        self.host, self._prefix = host.ip, host.prefix
        self.environment = {"PYTHONPATH": str(ROOT)} | (environment or {})

    def _dask(self, role):
        # Even with no dashboard it serves HTTP, by default on every interface.
        binding = ["--host", self.host, "--no-dashboard", "--dashboard-address", f"{self.host}:0"]
        return [*self._prefix, sys.executable, "-m", "dask", role, *binding]


class DaskScheduler(_DaskProcess):
    @property
    def flags(self):
        return ["--runner=DaskRunner", f"--dask_client_address=tcp://{self.address}"]

    def command(self):
        return [*self._dask("scheduler"), "--port", self.port]

    def is_ready(self):
        return "Scheduler at" in self.log()


class DaskWorker(_DaskProcess):
    """One thread, and no nanny to start it again."""

    def __init__(self, folder, scheduler, host=Host(), environment=None):  # noqa: B008
        super().__init__(folder, host, environment)
        self._scheduler = scheduler

    def command(self):
        alone = ["--no-nanny", "--nthreads=1", "--memory-limit=0", "--local-directory=."]
        return [*self._dask("worker"), *alone, f"tcp://{self._scheduler.address}"]

    def is_ready(self):
        return "Registered to" in self.log()
