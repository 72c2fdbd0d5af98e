import math
import re
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from support.devices import listening, near, poses_in, until

from vrworkbench.spatial.pose import Pose
from vrworkbench.tracking.dtrack.codec import DTrackDecoder
from vrworkbench.tracking.emulators.network import DTrackEmulator
from vrworkbench.tracking.reports import AxesReport, ButtonReport, PoseReport

UPRIGHT = "[1 0 0 0 1 0 0 0 1]"


def body(number, x=0):
    return f"[{number} 1.000][{x} 0 0 0 0 0]{UPRIGHT}"


def sensors(reports):
    return [report.sensor for report in poses_in(reports)]


def pressed(reports):
    return [report.button for report in reports if isinstance(report, ButtonReport) and report.down]


def test_a_real_controllers_frame_gives_what_vrpns_driver_gave(samples):
    notes = (samples / "protocols/other-trackers.md").read_text()
    datagram = "\r\n".join(re.findall(r"^    ((?:fr|6d|6df2) .*)$", notes, re.MULTILINE)).encode()
    rows = re.findall(r"^\| (\d) \| (-.*) \| (.*) \|$", notes, re.MULTILINE)
    assert len(rows) == 2
    for report, (sensor, place, turn) in zip(poses_in(DTrackDecoder().feed(datagram)), rows, strict=True):
        assert report.sensor == int(sensor)
        assert near(report.pose, Pose.from_row([float(value) for value in f"{place},{turn}".split(",")]))


@given(st.tuples(*[st.floats(-180, 180)] * 3), st.sampled_from(["\r", "\n", "\r\n"]), st.booleans())
def test_the_matrix_is_read_by_columns_whatever_surrounds_it(angles, ending, surplus):
    turn = Rotation.from_euler("XYZ", angles, degrees=True)
    extra = " 7" if surplus else ""
    columns = " ".join(f"{value:.6f}" for value in turn.as_matrix().T.flat)
    lines = ["fr 1", "glove 1 [0 1]", f"6d 1 [3 1.0{extra}][10 -20 30 0 0 0{extra}][{columns}{extra}]", "\0"]
    (report,) = DTrackDecoder().feed(ending.join(lines).encode())
    assert report.sensor == 3
    assert near(report.pose, Pose((0.01, -0.02, 0.03), tuple(turn.as_quat())))


@given(
    st.integers(0, 400),
    st.integers(0, 12),
    st.sampled_from(["", "nan", "1e999", "[", "]", "-", "\xff", "9" * 30]),
)
def test_a_damaged_datagram_gives_only_sound_poses(at, removed, inserted):
    text = f"fr 1\n6dcal 2\n6d 2 {body(0)} {body(1)}\n6df2 1 1 [0 1 6 2][1 2 3]{UPRIGHT}[5 0.1 0.2]\n"
    at %= len(text)
    for report in poses_in(DTrackDecoder().feed((text[:at] + inserted + text[at + removed :]).encode())):
        assert math.hypot(*report.pose.rotation) == pytest.approx(1)
        assert all(map(math.isfinite, report.pose.position))


def test_a_flystick_keeps_its_number_while_bodies_are_lost():
    wand = f"6df2 1 1 [0 1.0 6 2][0 0 0]{UPRIGHT}[0 0 0]"
    decoder = DTrackDecoder()
    assert sensors(decoder.feed(f"{wand}\n6d 2 {body(0)} {body(1)}".encode())) == [0, 1, 2]
    reports = decoder.feed(f"6d 1 {body(0)}\n{wand}".encode())
    assert sensors(reports) == [0, 2]
    assert PoseReport(1, None) in reports
    assert sensors(DTrackDecoder().feed(f"6dcal 3\n6d 0\n{wand}".encode())) == [3]
    assert sensors(DTrackDecoder(bodies=2).feed(f"6d 0\n{wand}".encode())) == [2]


def test_a_lost_flysticks_buttons_still_count_and_a_second_follows_on():
    lost = "[0 -1.000 6 2][0 0 0][0 0 0 0 0 0 0 0 0][5 0.5 -1.0]"
    reports = DTrackDecoder().feed(f"6df2 2 2 {lost} [1 1.0 34 1][0 0 0]{UPRIGHT}[1 2 0.25]".encode())
    assert sensors(reports) == [1]
    assert pressed(reports) == [0, 2, 8, 41]
    assert AxesReport((0.5, -1.0, 0.25, 0.0)) in reports
    old = DTrackDecoder().feed(f"6dcal 2\n6d 0\n6df 1 [0 1.0 6][1 2 3 0 0 0]{UPRIGHT}".encode())
    assert (sensors(old), pressed(old)) == ([1], [1, 2])


def test_it_waits_for_a_busy_port_and_then_reads_through_junk():
    wand = Pose.from_row((0.3, -0.2, 1.1, 1, 2, 3, 4))
    with DTrackEmulator() as controller, socket.socket(type=socket.SOCK_DGRAM) as other_program:
        other_program.bind(("127.0.0.1", controller.port))
        with listening(controller.address) as (device, _):
            until(lambda: "port:" in (device.problem or ""))
            other_program.close()
            until(device.pose)
            for junk in (b"", bytes(range(256)), controller.datagram()[:70]):
                controller.send(junk)
            controller.poses, controller.buttons, controller.axes = {1: wand}, {0}, (0.5, 0.0)
            until(lambda: near(device.pose(1), wand) and device.buttons == {0} and device.axes == (0.5, 0))
            until(lambda: not device.samples[0].valid)
            assert "sensor 0 is not being tracked" in device.why_missing(0)
