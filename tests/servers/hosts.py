"""Several hosts on one machine: network namespaces on a bridge that leads nowhere else."""

import os
import subprocess
import uuid
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from tests.servers.server import LOOPBACK


class Host(NamedTuple):
    """A command that follows `prefix` runs there."""

    ip: str = LOOPBACK
    prefix: tuple[str, ...] = ()


def can_make_hosts():
    """It takes root, iproute2, and a kernel or container that allows namespaces."""
    if os.geteuid():
        return False
    try:
        with separate_hosts(1, hidden=None):
            return True
    except (OSError, subprocess.CalledProcessError):
        return False


@contextmanager
def separate_hosts(count, hidden):
    """Each has its own address, and its own empty folder in place of the folder `hidden`."""
    stem = f"topictide-{uuid.uuid4().hex[:8]}"
    with ExitStack() as made:

        def namespace(name):
            _ip("netns", "add", name)
            made.callback(_ip, "netns", "delete", name)
            _ip("-n", name, "link", "set", "lo", "up")
            return name

        switch = namespace(f"{stem}-switch")
        _ip("-n", switch, "link", "add", "name", "wires", "up", "type", "bridge")
        hosts = []
        for number in range(1, count + 1):
            name, ip = namespace(f"{stem}-{number}"), f"192.0.2.{number}"  # kept for examples
            wire = ["type", "veth", "peer", "name", "eth0", "netns", name]
            _ip(
                "-n", switch, "link", "add", "name", f"wire{number}", "up", "master", "wires", *wire
            )
            _ip("-n", name, "address", "add", f"{ip}/24", "dev", "eth0")
            _ip("-n", name, "link", "set", "eth0", "up")
            # `ip netns exec` gives each command its own mounts, which end with it.
            hide = ("sh", "-c", 'mount -t tmpfs none "$0" && cd "$0" && exec "$@"', str(hidden))
            hosts.append(Host(ip, ("ip", "netns", "exec", name, *hide)))
        yield hosts


def _ip(*words):
    subprocess.run(["ip", *words], check=True, capture_output=True)
