import fcntl
import signal
import subprocess
import sys
import termios

from tests.pipelines.streaming import wait_for

PROGRAM = """
import signal, threading
from pipelines.cli.stream_printing import _print
signal.signal(signal.SIGINT, lambda *_: None)
_print(threading.Event(), ["x" * 9_999] * 50)
"""


def test_a_signal_loses_no_line_of_an_unbuffered_stdout():
    with subprocess.Popen([sys.executable, "-uc", PROGRAM], stdout=subprocess.PIPE) as process:
        wait_for(lambda: any(fcntl.ioctl(process.stdout, termios.FIONREAD, bytes(4))))
        process.send_signal(signal.SIGINT)
        assert len(process.stdout.read()) == 500_000
