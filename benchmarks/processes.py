"""What a running process has used so far. Reads /proc, so it needs Linux."""

import os
from pathlib import Path

RESIDENT, PEAK = "VmRSS", "VmHWM"


def cpu_seconds(pid: int) -> float:
    after_name = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2]
    user, system = after_name.split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def megabytes(pid: int, measure: str) -> float:
    status = Path(f"/proc/{pid}/status").read_text().split()
    return int(status[status.index(f"{measure}:") + 1]) / 1024
