import json
import math
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.devices import description, fed, frame, introduction, pose_frame

from vrworkbench.spatial.pose import Pose
from vrworkbench.tracking.reports import AxesReport, ButtonReport, PoseReport, TextReport, VelocityReport
from vrworkbench.tracking.vrpn import messages
from vrworkbench.tracking.vrpn.frames import COOKIE, MAX_FRAME, FrameDecoder, FrameEncoder, Message, is_cookie
from vrworkbench.tracking.vrpn.log import DamagedLog, LogEncoder, log_messages
from vrworkbench.tracking.vrpn.messages import ForceField

SIZES = st.lists(st.integers(1, 200), min_size=1, max_size=8)
KINDS = {
    "pose": messages.POSE,
    "velocity": messages.VELOCITY,
    "acceleration": messages.ACCELERATION,
    "tracker_to_room": messages.TO_ROOM,
    "unit_to_sensor": messages.UNIT_TO_SENSOR,
    "workspace": messages.WORKSPACE,
    "button_change": messages.BUTTON_CHANGE,
    "button_states": messages.BUTTON_STATES,
    "analog": messages.ANALOG,
    "text": messages.TEXT,
    "pong": messages.PONG,
    "force": messages.FORCE,
    "scp": messages.CONTACT_POINT,
    "force_error": messages.FORCE_ERROR,
    "force_field": messages.FORCE_FIELD,
}


def flat(values):
    return [leaf for value in values for leaf in (flat(value) if isinstance(value, list) else [value])]


def callbacks(path):
    """What the C++ library delivered; its keys are in the order of the payload."""
    rows = [list(entry.values()) for entry in json.loads(path.read_text())]
    return [(row[0], KINDS[row[1]], row[2], row[3], flat(row[4:])) for row in rows]


def decoded(found):
    return [
        (*message[:4], list(values)) for message in found if (values := messages.unpack(message)) is not None
    ]


def play(path, direction, sizes):
    decoder, found, cookie = FrameDecoder(), [], b""
    for line in map(json.loads, path.read_text().splitlines()):
        data = bytes.fromhex(line["hex"])
        if line["dir"] == direction and line["channel"] == "udp":
            found += decoder.datagram(data)
        elif line["dir"] == direction and line["channel"] == "tcp":
            cookie, data = cookie + data[: 24 - len(cookie)], data[24 - len(cookie) :]
            found += fed(decoder, data, sizes)
    assert is_cookie(cookie)
    return decoded(found)


@pytest.mark.parametrize("sizes", [[1], [7, 23, 100], [100_000]])
@pytest.mark.parametrize("name", ["tcp-only", "udp-mode", "stock-server", "force-device"])
def test_recordings_decode_to_what_the_real_client_got(samples, name, sizes):
    folder = samples / "protocols/vrpn-captures"
    assert play(folder / f"{name}.wire.jsonl", "s2c", sizes) == callbacks(folder / f"{name}.expected.json")


def test_force_fields_are_read_and_written_as_the_real_client_does(samples):
    folder = samples / "protocols/vrpn-captures"
    expected = callbacks(folder / "force-device.server-expected.json")
    assert play(folder / "force-device.wire.jsonl", "c2s", [5]) == expected
    assert ForceField.spring((0, 0.01, -0.02), 60).values() == pytest.approx(expected[1][4])
    assert list(ForceField().values()) == expected[2][4]


def test_the_recorded_log_decodes_to_what_the_real_player_gave(samples):
    folder = samples / "protocols/vrpn-captures"
    found = decoded(log_messages((folder / "session.vrpn").read_bytes()))
    assert found == callbacks(folder / "session.expected.json")


def xs(found):
    return [report.pose.position[0] for message in found for report in messages.to_reports(message)]


@given(st.lists(st.floats(-100, 100), max_size=20), SIZES)
def test_a_stream_reads_the_same_however_it_is_cut(values, sizes):
    stream = introduction() + frame(7, 99, b"unknown") + b"".join(map(pose_frame, values))
    assert xs(fed(FrameDecoder(), stream, sizes)) == values


@given(st.sampled_from([0, 23, 64001, 2**31, 2**32 - 1]), st.binary(max_size=300), SIZES)
def test_it_finds_its_place_again_after_an_absurd_length(length, junk, sizes):
    stream = introduction() + pose_frame(1) + struct.pack(">I", length) + junk + pose_frame(2) + pose_frame(3)
    assert xs(fed(FrameDecoder(), stream, sizes)) == [1, 2, 3]


@given(st.sampled_from(sorted(KINDS.values())), st.binary(max_size=80) | st.binary(min_size=64, max_size=64))
def test_any_payload_gives_sound_reports_or_none(kind, payload):
    for report in messages.to_reports(Message("a", kind, 0, 0, payload)):
        if isinstance(report, PoseReport):
            assert math.hypot(*report.pose.rotation) == pytest.approx(1)
            assert all(map(math.isfinite, report.pose.position))


def test_nan_infinity_and_zero_quaternions_are_dropped():
    bad = [
        pose_frame(math.nan),
        pose_frame(math.inf),
        pose_frame(1, (0, 0, 0, 0)),
        pose_frame(1, (math.nan,) * 4),
    ]
    assert xs(FrameDecoder().feed(introduction() + b"".join(bad) + pose_frame(5))) == [5]


def test_junk_and_endless_names_take_bounded_memory():
    decoder = FrameDecoder()
    decoder.feed(b"".join(description(-1, number, "n" * 900) for number in range(3000)))
    for _ in range(50):
        decoder.feed(b"\xff" * 10_000)
        assert len(decoder.pending) < MAX_FRAME
    assert sum(map(len, decoder.senders.values())) <= 2000 * 256


def test_a_pose_is_written_as_the_protocol_lays_it_out():
    kind, payload = messages.from_report(PoseReport(2, Pose((1.5, 0, 0))))
    written = FrameEncoder().message("T", kind, payload, 9.5)
    assert struct.unpack_from(">IIIii", written) == (30, 9, 500_000, 0, -1)
    assert written[24:32] == b"\0\0\0\2T\0\0\0"
    assert struct.unpack(">IIIii4xi4x7d", written[-88:]) == (88, 9, 500_000, 0, 0, 2, 1.5, 0, 0, 0, 0, 0, 1)


def test_a_log_gives_back_what_was_written_up_to_where_it_is_cut():
    reports = [ButtonReport(3, True), AxesReport((0.5, -1.0)), TextReport("hot"), PoseReport(1, Pose())]
    encoder = LogEncoder()
    data = COOKIE + b"".join(encoder.message("T", *messages.from_report(report), 5.0) for report in reports)
    assert [report for message in log_messages(data) for report in messages.to_reports(message)] == reports
    found = []
    with pytest.raises(DamagedLog):
        found.extend(log_messages(data[:-3]))
    assert len(found) == 3


def test_angular_speed_is_the_turn_over_its_time():
    payload = struct.pack(">ii8d", 1, 1, 1, 2, 3, 0, 0, math.sin(0.1), math.cos(0.1), 0.05)
    (report,) = messages.to_reports(Message("a", messages.VELOCITY, 0, 0, payload))
    assert isinstance(report, VelocityReport)
    assert (*report.linear, *report.angular) == pytest.approx((1, 2, 3, 0, 0, 4))
