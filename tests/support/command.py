"""Run the real command line in a process of its own."""

import json
import os
import subprocess
import sys

COMMAND = (sys.executable, "-m", "vrworkbench")


def run(*arguments, env=None, cwd=None, timeout=600):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        env={**os.environ, **(env or {})},
        cwd=cwd,
        timeout=timeout,
        stdin=subprocess.DEVNULL,
    )


def run_json(*arguments, **options):
    finished = run(*arguments, "--json", **options)
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


def refusal(*arguments, **options):
    """The message for bad input."""
    finished = run(*arguments, **options)
    assert finished.returncode == 2, finished.stderr
    assert "Traceback" not in finished.stderr
    return finished.stderr
