"""Findings through real sessions: shared, kept, recorded and reported."""

import signal
import time

import trimesh
from support.findings import FACING, Page, note, plate_and_cube
from support.in_process import run_json
from support.looking import reviewer
from support.sharing import Person, serving, wait_until

from vrworkbench.protocol.findings import FindingPinned, PinFinding, RewordFinding
from vrworkbench.recording.reading import Recording
from vrworkbench.scene.saving import read_save
from vrworkbench.station import findings
from vrworkbench.station.replaying import Reel
from vrworkbench.transport.invitation import read_invitation


def told(events):
    return [
        (e.finding.text, e.finding.author, e.finding.editor) for e in events if isinstance(e, FindingPinned)
    ]


def test_guests_share_them_and_quitting_without_saving_loses_none(tmp_path, monkeypatch):
    monkeypatch.setenv("VRWORKBENCH_DATA", str(tmp_path / "data"))
    plate_and_cube(tmp_path)
    scene, invitation, recording = (tmp_path / name for name in ("scene.toml", "invite.toml", "r.mcap"))
    with serving(scene, invitation, "--record", recording) as host:
        with Person(read_invitation(invitation), "ann") as ann:
            ann.do(note("Too tight", person="somebody else"))
            with Person(read_invitation(invitation), "bob") as late:
                assert told(late.events) == [("Too tight", "ann", "")]
                late.do(RewordFinding(1, "Fine"))
                wait_until(lambda: ("Fine", "ann", "bob") in told(ann.events))
        host.send_signal(signal.SIGINT)
        host.communicate(timeout=120)
    (kept,) = (tmp_path / "data/saves").glob("*-findings.vrsave")
    assert [each.text for each in read_save(kept).scene.findings.pinned] == ["Fine"]

    recorded = Recording(recording)
    assert told(recorded.events(-1, recorded.last_step)) == [("Too tight", "ann", ""), ("Fine", "ann", "bob")]
    with reviewer(recorded.scene, modules=(findings,), replaying=True) as viewer:
        reel = Reel(recorded)
        for seconds, shown in ((recorded.duration, ["1  Fine"]), (0.0, [])):
            reel.go_to(seconds)
            viewer._events = reel.events()
            viewer.do()
            assert [tag.text for tag in viewer.frame.tags] == shown
    assert run_json("replay", recording, "--check")["state_hash"]
    warnings = run_json("export", scene, "-o", tmp_path / "a.glb")["warnings"]
    assert "ended with 1 finding. For that, add --resume" in warnings[0]
    assert not run_json("export", scene, "-o", tmp_path / "a.glb", "--resume")["warnings"]


def test_a_station_writes_a_report_and_a_gltf_file_of_what_it_sees(tmp_path, monkeypatch):
    monkeypatch.setenv("VRWORKBENCH_DATA", str(tmp_path / "data"))
    with reviewer(plate_and_cube(tmp_path), "workbench", modules=(findings,)) as user:
        user.send([PinFinding("distance", FACING, "From the station")])
        user.do()
        for entry, suffix in (("Write a report", "html"), ("Export glTF", "glb")):
            user.choose(f"Work/{entry}")
            wait_until(lambda: time.sleep(0.2) or user.do() or "Writing" not in user.words, seconds=300)
            assert f".{suffix}" in user.words
    page = Page(next((tmp_path / "data/reports").glob("*.html")))
    assert "30.000 mm" in page.text and "From the station" in page.text
    assert set(trimesh.load_scene(next((tmp_path / "data/reports").glob("*.glb"))).geometry) == {
        "plate",
        "cube",
    }
