"""Screws and nuts are told by their shape, in any pose, and their look-alikes are not."""

import pytest
from support.fasteners import bolt, headed, hexagon, recess, screw, square
from support.solids import ASKEW, MM, Manifold, block, mesh_of, rod

from vrworkbench.cad.fasteners.recognition import recognise
from vrworkbench.cad.fasteners.tool_shapes import tool_mesh
from vrworkbench.errors import InputError
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.surface import surface_of
from vrworkbench.scene.hand_tools import tool_library


def countersunk():
    return Manifold.cylinder(3, 3, 6, 48) + rod(3, -13, 0.01)


def flat_cross():
    arm = block((-3, 3), (-0.6, 0.6), (3, 7))
    return rod(5, 0, 6) + rod(3, -16, 0.1) - arm - arm.rotate((0, 0, 90))


def dog_point():
    return rod(3, -8, 0) + rod(2, -11, -7)


def askew(solid):
    mesh = mesh_of(solid())
    return recognise(surface_of(Mesh(ASKEW.apply_all(mesh.vertices), mesh.faces)))


@pytest.mark.parametrize(
    ("solid", "label", "kind", "size", "top"),
    [
        (lambda: bolt(), "M8 × 20 hexagon bolt", "hexagon", 13, 5.28),
        (lambda: bolt() + rod(8.5, 0, 1.2), "M8 × 20 hexagon bolt", "hexagon", 13, 5.28),
        (lambda: bolt(6.35, 11.1125), "1/4 in × 20 hexagon bolt", "hexagon", 11.11, 4.191),
        (lambda: headed("square", 13), "M8 × 20 square-head bolt", "square", 13, 5.28),
        (lambda: headed("square", 8), "M8 × 20 square-head bolt", "square", 8, 5.28),
        (lambda: headed("twelve-point", 10), "M8 × 20 twelve-point bolt", "twelve-point", 10, 8),
        (lambda: headed("twelve-point", 8), "M8 × 20 twelve-point bolt", "twelve-point", 8, 8),
        (lambda: headed("external star", 9.3), "M8 × 20 star-head bolt", "external star", 9.3, 8),
        (lambda: screw("square socket", 3.4), "M6 × 16 square-socket screw", "square socket", 3.4, 6),
        (lambda: screw(), "M6 × 16 socket screw", "hexagon socket", 5, 6),
        (lambda: screw("cross", 6), "M6 × 16 cross-head screw", "cross", 6, 6),
        (lambda: flat_cross(), "M6 × 16 cross-head screw", "cross", 6, 6),
        (lambda: screw("slot", 1.6), "M6 × 16 slotted screw", "slot", 1.6, 6),
        (lambda: screw("star", 5.6), "M6 × 16 star screw", "star", 5.6, 6),
        (
            lambda: countersunk() - recess("hexagon socket", 4, 3, 2),
            "M6 × 16 socket screw",
            "hexagon socket",
            4,
            3,
        ),
        (
            lambda: rod(3, -8, 0) - recess("hexagon socket", 3, 0, 3),
            "M6 × 8 socket set screw",
            "hexagon socket",
            3,
            0,
        ),
        (
            lambda: dog_point() - recess("hexagon socket", 3, 0, 3),
            "M6 × 11 socket set screw",
            "hexagon socket",
            3,
            0,
        ),
    ],
)
def test_screws(solid, label, kind, size, top):
    found = askew(solid)
    (drive,) = found.drives
    assert (found.label, drive.kind, drive.size) == (label, kind, pytest.approx(size * MM, rel=0.04))
    assert drive.frame.position == pytest.approx(ASKEW.apply((0, 0, top * MM)), abs=2e-5)
    assert drive.frame.turn((0, 0, 1)) == pytest.approx(ASKEW.turn((0, 0, 1)), abs=1e-4)


@pytest.mark.parametrize("shape", [hexagon, square])
def test_a_nut_has_a_drive_on_each_side(shape):
    found = askew(lambda: shape(13, -6.4, 0) - rod(4, -9, 1))
    assert (found.kind, found.diameter) == ("nut", pytest.approx(8 * MM, rel=0.01))
    heights = sorted(ASKEW.inverse().apply(drive.frame.position)[2] for drive in found.drives)
    assert heights == pytest.approx([-6.4 * MM, 0], abs=1e-6)


@pytest.mark.parametrize(
    "solid",
    [
        pytest.param(lambda: rod(8, 0, 1.6) - rod(4.2, -1, 2), id="washer"),
        pytest.param(lambda: rod(30, 0, 10) - hexagon(12, -1, 11), id="wheel with a hexagonal hole"),
        pytest.param(
            lambda: rod(30, 0, 10) + hexagon(12, 9, 18) - rod(3, -1, 19), id="wheel with a hexagonal boss"
        ),
        pytest.param(lambda: hexagon(10, 0, 80), id="hexagonal bar"),
        pytest.param(lambda: hexagon(10, 0, 80) + rod(4, -10, 90), id="hexagonal shaft with journals"),
        pytest.param(lambda: rod(5, 0, 60) - block((-9, 9), (-2, 2), (48, 61)), id="clevis"),
        pytest.param(lambda: rod(8, 0, 2) + rod(6, -12, 1) - rod(5, -13, 3), id="flanged bush"),
        pytest.param(lambda: rod(6, 0, 20, 12), id="coarse rod"),
        pytest.param(lambda: rod(6, 0, 5, 8) - rod(3, -1, 6, 8), id="coarse spacer"),
        pytest.param(lambda: block((-9, 9), (-9, 9), (0, 5)) - hexagon(6, 2, 6), id="nut trap"),
        pytest.param(lambda: square(24, 0, 2.5) - rod(4.2, -1, 3), id="square washer"),
        pytest.param(lambda: square(16, 0, 16) - rod(4, -1, 17), id="slide block"),
        pytest.param(lambda: square(30, 0, 12) - rod(10, -1, 17), id="bearing block"),
        pytest.param(lambda: square(40, 0, 30) - square(30, 5, 31), id="square cup"),
        pytest.param(lambda: square(30, 0, 4) + rod(4, -20, 1), id="foot"),
        pytest.param(lambda: rod(5, -40, 0) + square(7, -1, 9), id="shaft with a square end"),
        pytest.param(lambda: rod(5, -40, 0) - square(5, -9, 1), id="shaft with a square hole"),
        pytest.param(lambda: rod(9, 0, 2) + square(8, -5, 1) + rod(4, -30, 0), id="carriage bolt"),
        pytest.param(lambda: rod(4, -30, 0) + recess("star", 14, 5, 5), id="pinion shaft"),
    ],
)
def test_look_alikes(solid):
    found = askew(solid)
    assert found is None or not found.drives


def test_the_tools_that_ship_are_named_once_and_are_solids():
    tools = tool_library()
    assert len({tool.name for tool in tools}) == len(tools)
    assert all(tool_mesh(tool).closed and len(tool_mesh(tool).faces) for tool in tools[::23])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"sizes": '["half an inch"]'}, "a size is 'half an inch'"),
        ({"sizes": '["1/0 in"]'}, "a size is"),
        ({"sizes": "13"}, "it needs sizes"),
        ({"width": "13"}, "leaves no wall"),
        ({"length": "0.0001"}, "check the file's unit"),
        ({"shape": '"key"'}, 'a "key" does not fit a "hexagon"'),
        ({"extensions": "[-5]"}, "extensions are for a socket"),
        ({"colour": "1"}, 'unknown key "colour"'),
    ],
)
def test_a_wrong_tool_is_refused_with_its_place(tmp_path, monkeypatch, change, words):
    monkeypatch.setenv("VRWORKBENCH_DATA", str(tmp_path))
    keys = {"name": '"mine"', "shape": '"socket"', "drive": '"hexagon"', "sizes": "[13]", "width": "18"}
    keys |= {"height": "25", "length": "130", **change}
    (tmp_path / "tools.toml").write_text("[[tool]]\n" + "\n".join(map(" = ".join, keys.items())))
    with pytest.raises(InputError, match=r'tools\.toml: tool "mine"') as refused:
        tool_library()
    assert words in str(refused.value)
