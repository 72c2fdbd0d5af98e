"""Result files, their chain and their history."""

from dataclasses import replace

import numpy as np
import pytest
from support.calibration import matrices

from vrworkbench.calibration import history
from vrworkbench.calibration.chain import load_chain
from vrworkbench.calibration.corrections import Eyes, HandEye, Placement, ScreenCorners, Screens, Tip
from vrworkbench.calibration.guides import read_guide, read_layout
from vrworkbench.calibration.results import Result, read_result, result_text
from vrworkbench.errors import InputError, WorkbenchError
from vrworkbench.files.folders import library_folder
from vrworkbench.spatial.pose import Pose

ROOM, FIRST, SAMPLE = (matrices([0.3 * n, -0.2, 0.5], [n, 0.5, -0.25]) for n in (1, 2, 3))
PLAIN = Pose((1.0, 2.0, 3.0))


def saved(path, correction):
    path.write_text(result_text(Result(correction)))
    return path


@pytest.mark.parametrize(
    "correction",
    [
        Tip((0.1, 1e-9, -0.3)),
        Placement(PLAIN, ((1.0, 0.0, 0.0),) * 3),
        Placement(PLAIN),
        Eyes(PLAIN, 0.061),
        HandEye(PLAIN, PLAIN, 0.016),
        Screens((ScreenCorners('wall "1"\n', (0.0, 0.0, 0.0), (1.0, 0.0, 0.0), (0.0, 0.0, 1.0)),)),
    ],
)
def test_a_result_reads_back(tmp_path, correction):
    result = Result(correction, source='C:\\lab\\"é".csv', figures={"samples": 4, "rms": 0.001}, through={})
    (tmp_path / "result.toml").write_text(result_text(result))
    assert read_result(tmp_path / "result.toml") == result
    assert replace(result, figures={"rms": 0.002}).fingerprint != result.fingerprint


def test_the_chain_is_the_same_in_any_order(tmp_path):
    files = [
        saved(tmp_path / "tip.toml", Tip((0.0, 0.1, 0.0))),
        saved(tmp_path / "room.toml", Placement(Pose.from_matrix(ROOM))),
        saved(tmp_path / "second.toml", HandEye(PLAIN, Pose.from_matrix(FIRST))),
    ]
    for order in (files, files[::-1]):
        found = load_chain(order).apply(Pose.from_matrix(SAMPLE)).matrix()
        np.testing.assert_allclose(
            found, ROOM @ FIRST @ SAMPLE @ matrices([0, 0, 0], [0, 0.1, 0]), atol=1e-12
        )
    with pytest.raises(InputError, match="List only one"):
        load_chain([*files, saved(tmp_path / "eyes.toml", Eyes(PLAIN, 0.06))])


def test_a_placement_measured_through_another_distortion_is_mentioned(tmp_path, monkeypatch):
    heard = []
    monkeypatch.setattr("vrworkbench.calibration.chain.warn", heard.append)
    (tmp_path / "room.toml").write_text(result_text(Result(Placement(PLAIN), through={"distortion": "0a1b"})))
    load_chain([tmp_path / "room.toml"])
    assert "another distortion" in heard[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('format = 2\nkind = "tip"', "newer"),
        ("[[screen]]", "not a calibration"),
        ('kind = "tip"\ntip = [0, nan, 0]', "finite"),
        ('kind = "room"\nposition = [0, 0, 0]\nrotaton = [0, 0, 0, 1]', "rotaton"),
        ('kind = "distortion"', "planes"),
    ],
)
def test_a_damaged_result_is_refused(tmp_path, text, cause):
    (tmp_path / "result.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_result(tmp_path / "result.toml")


def test_rolling_back_steps_through_versions_and_loses_nothing(tmp_path):
    path = tmp_path / "tip.toml"
    path.write_text("typed")
    history.save_version(path, "first", "first report")
    history.save_version(path, "second", "second report")
    path.write_text("edited")
    seen = []
    for _ in range(3):
        history.roll_back(path)
        seen.append(path.read_text())
    assert seen == ["second", "first", "typed"]
    with pytest.raises(InputError, match="earliest"):
        history.roll_back(path)
    assert [one.path.read_text() for one in history.versions(path)] == ["typed", "first", "second", "edited"]
    path.unlink()
    history.roll_back(path, 2)
    assert (path.read_text(), history.report_path(path).read_text()) == ("first", "first report")


def test_a_failed_write_leaves_the_earlier_result(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    history.save_version(tmp_path / "tip.toml", "first")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(WorkbenchError, match="No space"):
        history.save_version(tmp_path / "tip.toml", "second")
    assert (tmp_path / "tip.toml").read_text() == "first"
    assert [one.current for one in history.versions(tmp_path / "tip.toml")] == [True]


def test_every_shipped_guide_and_layout_loads():
    folder = library_folder("calibration")
    assert len([read_guide(path.stem) for path in folder.glob("procedures/*.toml")]) == 9
    assert all(read_layout(path.stem) for path in folder.glob("layouts/*.toml"))
