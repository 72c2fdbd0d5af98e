"""Other trackers beside the headset: registered to its room by `calibrate`, then used at the same time."""

import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import numpy as np
import pytest
from support.lab import Operator, pose
from support.monado import UNSEEN, assert_at, headset_site, started_monado
from support.running import TWO_CUBES
from support.wearer import Limb, Remote

from vrworkbench.errors import InputError
from vrworkbench.spatial.pose import Pose
from vrworkbench.tracking.emulators.network import VrpnEmulator
from vrworkbench.tracking.emulators.polhemus import FastrakEmulator
from vrworkbench.tracking.opening import open_device

ROOM_FROM_TRANSMITTER = pose((-0.6, 0.3, 1.1), (0.1, -0.05, 0.2))
CONTROLLER_FROM_SENSOR = pose((0.02, -0.05, 0.03), (0.3, 0.9, -0.4))
DEVICES = """[[device]]
name = "magnet"
address = "{}"
[[device]]
name = "camera"
address = "{}"
position = [0, 0.4, 1]
[[hand]]
name = "stylus"
device = "magnet"
[[hand]]
name = "wand"
device = "camera"
"""


def waving(seconds):
    turn = 0.7 * np.sin(np.array([1.9, 2.6, 1.4]) * seconds)
    return pose((0, 0.4, 1.2) + 0.1 * np.sin(np.array([0.8, 1.3, 1.1]) * seconds), turn)


@contextmanager
def waving_controller(path):
    remote, stopping = Remote(path), threading.Event()

    def wave():
        while not stopping.wait(0.002):
            remote.send(Pose((0, 0, 1.6)), {"left": Limb(), "right": Limb(waving(time.monotonic()))})

    waver = threading.Thread(target=wave)
    waver.start()
    try:
        yield
    finally:
        stopping.set()
        waver.join()
        remote.close()


def three_hands_at_once(wearer):
    yield
    yield from wearer.ready()
    yield from wearer.until(lambda: {"stylus", "wand"} <= wearer.moment.hands.keys(), "both trackers")
    assert_at(wearer.moment.hands["stylus"].pose.position, (-0.1, 0, 0.025), 0.005)
    assert_at(wearer.moment.hands["wand"].pose.position, (0, 0, 0.2), 0.001)
    yield from wearer.take("right", "green")
    assert wearer.moment.hands["stylus"].near is not None


def test_a_serial_tracker_is_registered_to_the_headset_and_works_beside_it_and_vrpn(tmp_path):
    (tmp_path / "cubes.toml").write_text(TWO_CUBES)
    with started_monado(env=UNSEEN) as monado, FastrakEmulator() as fastrak, VrpnEmulator() as vrpn:
        site = headset_site(tmp_path, DEVICES.format(fastrak.address, vrpn.address))
        if monado.scripted:
            carried = ROOM_FROM_TRANSMITTER.inverse()
            fastrak.poses[0] = lambda _: carried @ waving(time.monotonic()) @ CONTROLLER_FROM_SENSOR
            arguments = ("calibrate", "hand-eye", "stylus", "--reference", "openxr:#2", "--site", site)
            command = [*monado.loader, sys.executable, "-m", "vrworkbench", *arguments, "--robust", "--json"]
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            with (
                waving_controller(monado.env["MONADO_REMOTE"]),
                subprocess.Popen(command, env=monado.env, text=True, **pipes) as process,
            ):
                try:
                    operator = Operator(process)
                    operator.sweep(100)
                    assert_at(operator.accept()["position"], CONTROLLER_FROM_SENSOR.position, 0.005)
                finally:
                    process.kill()
        else:  # the simulated driver's controllers cannot be waved, so the place is typed
            position, rotation = list(ROOM_FROM_TRANSMITTER.position), list(ROOM_FROM_TRANSMITTER.rotation)
            typed = f"position = {position}\nrotation = {rotation}"
            site.write_text(site.read_text().replace('name = "magnet"', f'name = "magnet"\n{typed}'))
        fastrak.poses[0] = ROOM_FROM_TRANSMITTER.inverse() @ Pose((-0.1, 0.4, 1.025))
        vrpn.poses[0] = Pose((0, 0, 0.2))
        monado.wear(three_hands_at_once, tmp_path / "cubes.toml", "--site", site, "--no-mirror")


@pytest.mark.parametrize("address", ["openxr:right", "openxr:?rate=90"])
def test_the_address_takes_nothing_more(address):
    with pytest.raises(InputError, match="openxr:"):
        open_device(address)
