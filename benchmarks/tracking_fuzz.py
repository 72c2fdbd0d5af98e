"""Fuzz one codec with atheris (`pip install atheris`): python benchmarks/tracking_fuzz.py CODEC -runs=200000

A codec must not raise, must keep its buffer bounded, and must give only finite poses with unit quaternions.
A stream must also decode the same however it is cut.
"""

import math
import struct
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["vrworkbench"]):
    from vrworkbench.spatial.pose import Pose
    from vrworkbench.tracking.dtrack.codec import DTrackDecoder
    from vrworkbench.tracking.microscribe import codec as microscribe
    from vrworkbench.tracking.polhemus.codec import FastrakDecoder, FastrakTextDecoder, LibertyDecoder
    from vrworkbench.tracking.reports import AxesReport, ButtonReport, PoseReport, TextReport, VelocityReport
    from vrworkbench.tracking.vrpn import messages
    from vrworkbench.tracking.vrpn.frames import COOKIE, MAX_FRAME, FrameDecoder, FrameEncoder
    from vrworkbench.tracking.vrpn.log import DamagedLog, LogEncoder, log_messages


def check(reports):
    for report in reports:
        if isinstance(report, PoseReport) and report.pose:
            assert all(map(math.isfinite, report.pose.position))
            assert abs(math.hypot(*report.pose.rotation) - 1) < 1e-9
        elif isinstance(report, AxesReport):
            assert all(map(math.isfinite, report.values))
        elif isinstance(report, VelocityReport):
            assert all(map(math.isfinite, (*report.linear, *report.angular)))


def streamed(make, data, limit):
    whole, decoder, pieces = make().feed(data), make(), []
    size = 1 + sum(data[:2]) % 50
    for at in range(0, len(data), size):
        pieces += decoder.feed(data[at : at + size])
        assert len(decoder.pending) <= limit
    assert pieces == whole
    return whole


def vrpn(data):
    for message in streamed(FrameDecoder, data, MAX_FRAME + 8) + FrameDecoder().datagram(data):
        check(messages.to_reports(message))


def vrpn_log(data):
    with suppress(DamagedLog):
        for message in log_messages(data):
            check(messages.to_reports(message))


def dtrack(data):
    decoder = DTrackDecoder()
    for datagram in data.split(b"|"):
        check(decoder.feed(datagram))


def arm(data):
    replies = {command: microscribe.find_reply(command, data) for command in (0xC6, 0xC0, 0xD3, 0xCC)}
    for packet in streamed(microscribe.PacketDecoder, data, 13):
        if all(replies.values()):
            geometry = microscribe.decode_arm(replies)
            check([PoseReport(0, geometry.pose(geometry.angles(packet.counts)))])


def vrpn_seed(encoder):
    reports = [PoseReport(0, Pose()), VelocityReport(0, (1, 0, 0), (0, 1, 0)), ButtonReport(1, True)]
    encoded = [messages.from_report(report) for report in (*reports, AxesReport((0.5,)), TextReport("a"))]
    encoded += [(messages.BUTTON_STATES, struct.pack(">3i", 2, 0, 1)), (messages.FORCE_ERROR, bytes(4))]
    return b"".join(encoder.message("T", kind, payload[:80], 1.0) for kind, payload in encoded)


FLOATS = struct.pack("<7f", 1, 2, 3, 0.5, 0.5, 0.5, 0.5)
BODY = b"[1 2 3 0 0 0][1 0 0 0 1 0 0 0 1]"
CODECS = {
    "vrpn": (vrpn, vrpn_seed(FrameEncoder())),
    "vrpn-log": (vrpn_log, COOKIE + vrpn_seed(LogEncoder())),
    "fastrak": (
        lambda data: check(streamed(FastrakDecoder, data, 34)),
        b"01 " + FLOATS + b" 1 02 " + FLOATS + b" ",
    ),
    "fastrak-ascii": (
        lambda data: check(streamed(FastrakTextDecoder, data, 56)),
        b"01 -123.45-100.20   1.00 0.5000-0.5000 0.5000-0.50001\r\n" * 2,
    ),
    "liberty": (
        lambda data: check(streamed(LibertyDecoder, data, 45)),
        b"LY\1C \0%\0" + FLOATS + bytes(8) + b" PA\2C \0!\0" + FLOATS + bytes(4) + b" ",
    ),
    "microscribe": (
        arm,
        b"\xccBeta\0\xc6"
        + b"\1" * 24
        + b"\xc0\x24"
        + b"\2" * 36
        + b"\xd3\2\0\3"
        + (b"\x83" + b"\1" * 13) * 2,
    ),
    "dtrack": (
        dtrack,
        b"fr 1\n6dcal 2\n6d 1 [0 1]%b\n6df2 1 1 [0 1 6 2]%b[5 0.1 0.2]\n|6df 1 [1 1 6]%b"
        % (BODY, BODY, BODY),
    ),
}

if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in CODECS:
        sys.exit(f"Name a codec: {', '.join(CODECS)}.")
    target, seed = CODECS[sys.argv[1]]
    corpus = Path(tempfile.mkdtemp(prefix="vrworkbench-fuzz-"))
    (corpus / "seed").write_bytes(seed)
    atheris.Setup([sys.argv[0], str(corpus), "-seed=1", f"-artifact_prefix={corpus}/", *sys.argv[2:]], target)
    atheris.Fuzz()
