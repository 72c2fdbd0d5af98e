"""Being told to end."""

import signal
import subprocess
import sys

import pytest

# The real entry, with a command that is told twice to end, as `timeout` tells it, and later once more.
PROGRAM = """
import signal, sys, time
from vrworkbench.cli import main

def command(*_, **__):
    try:
        signal.raise_signal({number})
    except KeyboardInterrupt:
        signal.raise_signal({number})
        print("saved", file=sys.stderr)
    clock[0] += 1
    signal.raise_signal({number})
    print("went on", file=sys.stderr)

clock = [100.0]
time.monotonic = lambda: clock[0]
signal.signal(signal.SIGINT, signal.default_int_handler)
main.build_app = lambda: command
main.main()
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_doubled_signal_leaves_time_to_save_and_a_later_one_does_not(number):
    program = PROGRAM.format(number=int(number))
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120)
    assert (ended.returncode, ended.stderr) == (130, "saved\n")
