"""A private X server, with a mouse, a keyboard and screenshots."""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import ImageGrab

NO_DISPLAY = {"DISPLAY": "", "WAYLAND_DISPLAY": ""}


def wait_for(condition, what, seconds=120):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return found


class Desktop:
    def __init__(self, display):
        self.display = display
        self.env = {"DISPLAY": display, "WAYLAND_DISPLAY": "", "XDG_SESSION_TYPE": "x11"}

    def xdotool(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        env = {**os.environ, **self.env}
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=60).stdout.strip()

    def window(self, title="vrworkbench"):
        """Wait for the window, and give it the keyboard: there is no window manager to do so."""
        found = wait_for(lambda: self.xdotool("search", "--onlyvisible", "--name", title), "the window")
        self.xdotool("windowfocus", found.split()[0])
        return found.split()[0]

    def screenshot(self):
        return np.asarray(ImageGrab.grab(xdisplay=self.display).convert("RGB"))


@contextmanager
def xvfb(width=1280, height=800):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("Xvfb and xdotool are not installed")
    reader, writer = os.pipe()
    command = ["Xvfb", "-displayfd", str(writer), "-screen", "0", f"{width}x{height}x24"]
    server = subprocess.Popen(
        [*command, "-nolisten", "tcp", "-noreset"], pass_fds=[writer], stderr=subprocess.DEVNULL
    )
    os.close(writer)
    try:
        with os.fdopen(reader) as numbers:
            number = numbers.readline().strip()
        assert number, "Xvfb did not start"
        yield Desktop(f":{number}")
    finally:
        server.terminate()
        server.wait()
