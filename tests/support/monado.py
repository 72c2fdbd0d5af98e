"""Monado, started by launch/with-monado, and the real command line run against it."""

import json
import os
import shlex
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from support.wearer import Limb, Remote
from support.xvfb import wait_for
from vrworkbench.spatial.pose import Pose

ROOT = Path(__file__).parents[2]
WITH_MONADO = (sys.executable, str(ROOT / "launch" / "with-monado"))
VALIDATION = {
    "XR_ENABLE_API_LAYERS": "XR_APILAYER_LUNARG_core_validation",
    "XR_CORE_VALIDATION_EXPORT_TYPE": "text",
}
# With no picture to put together, the runtime needs far less of the processor.
UNSEEN = {"XRT_COMPOSITOR_NULL": "1"}
_HOLD = "import json, os, sys; print(json.dumps(dict(os.environ)), flush=True); sys.stdin.read()"


class Monado:
    def __init__(self, env):
        self.env = {
            **env,
            **VALIDATION,
            "PYTHONPATH": str(ROOT / "tests"),
            "COMPOSITOR_DISPLAY": env["DISPLAY"],
        }
        self.loader = shlex.split(env["MONADO_LOADER"])
        self.scripted = bool(env["MONADO_REMOTE"])

    def start(self, *arguments, env=None):
        """Python, with the validation layer on. A variable that is None is unset."""
        given = {name: value for name, value in {**self.env, **(env or {})}.items() if value is not None}
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [*self.loader, sys.executable, *map(str, arguments)], env=given, text=True, **pipes
        )

    def run(self, *arguments, env=None, status=0):
        """Its JSON, with what else it printed as "log". The validation layer must have had no complaint."""
        with self.start(*arguments, "--json", env=env) as process:
            try:
                printed, log = process.communicate(timeout=400)
            finally:
                process.kill()
        assert process.returncode == status, log
        assert status or "Traceback" not in log, log
        assert "Core Validation Layer is initialized" in log, log
        assert not [line for line in log.splitlines() if "VALID_" in line and "VALID_DEBUG" not in line], log
        return {**json.loads(printed.splitlines()[-1]), "log": log}

    def wear(self, script, *arguments, **options):
        """`vrworkbench run`, while `script`, a generator that is given a `Wearer`, advances once a frame."""
        where = (script.__code__.co_filename, script.__name__)
        return self.run("-m", "support.wearer", *where, "run", *arguments, **options)

    @contextmanager
    def wayland(self):
        """The variables of a Wayland session that has no X server."""
        tree, folder = Path(self.env["MONADO_TREE"]), Path(self.env["XDG_RUNTIME_DIR"])
        settings = {"WLR_BACKENDS": "headless", "WLR_RENDERER": "pixman", "WLR_XWAYLAND": "/bin/false"}
        env = {**self.env, **settings, "XKB_CONFIG_ROOT": str(tree / "usr/share/X11/xkb")}
        command = [*self.loader, tree / "usr/bin/cage", "--", "cat"]
        with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as cage:
            try:
                wait_for(lambda: cage.poll() is not None or (folder / "wayland-0").exists(), "Wayland")
                assert cage.poll() is None
                yield {"DISPLAY": None, "WAYLAND_DISPLAY": "wayland-0", "XDG_SESSION_TYPE": "wayland"}
            finally:
                cage.kill()


@contextmanager
def started_monado(*options, env=None):
    """MONADO_OPTIONS=--simulated tries the tests as they run where a network namespace is denied."""
    options = (*options, *os.environ.get("MONADO_OPTIONS", "").split())
    command = [*WITH_MONADO, *options, sys.executable, "-c", _HOLD]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env={**os.environ, **(env or {})}, **pipes) as process:
        line = process.stdout.readline()
        assert line, "Monado did not start"
        yield Monado(json.loads(line))


@contextmanager
def moving_controller(monado, motion):
    remote, stopping = Remote(monado.env["MONADO_REMOTE"]), threading.Event()

    def wave():
        while not stopping.wait(0.002):
            remote.send(Pose((0, 0, 1.6)), {"left": Limb(), "right": Limb(motion(time.monotonic()))})

    waver = threading.Thread(target=wave)
    waver.start()
    try:
        yield
    finally:
        stopping.set()
        waver.join()
        remote.close()


def headset_site(folder, more="", **settings):
    """Few pixels by default, since they are drawn in software."""
    lines = [
        f"{key} = {json.dumps(value)}"
        for key, value in {"resolution": 0.2, "help": False, **settings}.items()
    ]
    path = folder / "site.toml"
    path.write_text("\n".join(['display = "headset"', "[headset]", *lines, more]))
    return path


def assert_at(point, wanted, within=1e-4):
    np.testing.assert_allclose(point, wanted, atol=within)
