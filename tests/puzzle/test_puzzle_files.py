import itertools
import re

import pytest
from support.puzzles import CHAIR, LIBRARY, puzzle_text, write_files

from vrworkbench.errors import InputError
from vrworkbench.puzzle import tiling
from vrworkbench.puzzle.configuration import open_puzzle

PUZZLE = puzzle_text(CHAIR)
CONFIGURATION = """<?xml version="1.0" ?>
<config>
<mouse3DMoveSensitivity value="0.0001"/>
<mouseMoveSensitivity value="0.002"/>
<cubeCollisionScaling value="0.9"/>
<cubeFriction value="0.25"/>
<rotateStep value="30"/>
<puzzleFile name="puzzle.txt"/>
<enableRecording value="false"/>
</config>
"""


@pytest.mark.parametrize(
    "retype",
    [
        str.lower,
        str.upper,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff\n" + text.replace("\n", " \n\n\t\n"),
        lambda text: text.replace("GRID_SLOT", "Grid  Slot").replace("BBOX_SIZ", "BBOX SIZE"),
        lambda text: text.replace(" ", "\t"),
        lambda text: "# notes\n" + text.replace("\n", " // more\n"),
        lambda text: re.sub("\nEND.*\n", "", text),
    ],
)
def test_the_way_that_it_was_typed_makes_no_difference(tmp_path, retype):
    puzzle, _ = open_puzzle(write_files(tmp_path, retype(PUZZLE), retype(LIBRARY)))
    assert [(piece.name.lower(), piece.id) for piece in puzzle.pieces] == [
        ("elbow", 3),
        ("bar", 1),
        ("elbow", 3),
        ("dot", 5),
    ]
    assert puzzle.slots == {
        cell: piece.id for piece, (_, cells) in zip(puzzle.pieces, CHAIR, strict=True) for cell in cells
    }


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("PIECE Bar", "PIECE Rod", 'line 2: unknown piece "Rod". Use one of: Bar'),
        ("SLOT 1 0 0 1", "SLOT 0 1 0 1", "line 10: this slot coincides with the one on line 6"),
        ("SLOT 2 0 0 1", "SLOT 2 0 1 1", r'line 11: piece "Bar" \(line 2\) cannot form'),
        ("SLOT 2 1 1 3", "SLOT 2 2 2 3", 'line 14: 2 of piece "Elbow"'),
        ("GRID_SLOT 2 0 0 1\n", "", "line 9: .* 2 slots for 3 cubes"),
        ("GRID_SLOT 1 2 0 5\n", "", 'line 4: the solution has no GRID_SLOT for piece "Dot"'),
        ("1 2 0 5", "1 2 0 0", 'line 15: unknown piece id "0"'),
        ("1 2 0 5", "1 2.5 0 5", "line 15: .* 4 whole numbers"),
        ("BBOX_SIZ", "BOX", 'line 5: unknown keyword "BOX"'),
    ],
)
def test_a_bad_puzzle_names_its_line(tmp_path, old, new, message):
    with pytest.raises(InputError, match=f"puzzle.txt: {message}"):
        open_puzzle(write_files(tmp_path, PUZZLE.replace(old, new)))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2 0 0", "\n1 0 0", "line 5: .*coincides with the one on line 3"),
        ("Bar 3", "Bar 4", "line 1: .*should have 4 cubes, but 3 follow"),
        ("Bar 3", "Bar", "line 1: a piece needs a name and its number"),
        ("Bar 3", "Bar 99999999", "line 1: .*from 1 to 4,096"),
        ("Unused", "BAR", "line 5: .*already on line 1"),
        ("2 0 0", "2 0", "line 4: .*3 whole numbers"),
    ],
)
def test_a_bad_library_names_its_line(tmp_path, old, new, message):
    with pytest.raises(InputError, match=f"library.txt: {message}"):
        open_puzzle(write_files(tmp_path, PUZZLE, LIBRARY.replace(old, new)))


def test_a_piece_cannot_form_its_mirror_image(tmp_path):
    with pytest.raises(InputError, match="cannot form"):
        open_puzzle(
            write_files(tmp_path, puzzle_text([("Screw", [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 1, -1)])]))
        )


def test_ids_that_count_the_piece_lines_are_understood(tmp_path):
    slots = [f"GRID_SLOT {x} {y} {z} {n}" for n, (_, cells) in enumerate(CHAIR, 1) for x, y, z in cells]
    puzzle, _ = open_puzzle(write_files(tmp_path, PUZZLE.partition("BBOX")[0] + "\n".join(slots)))
    assert puzzle.owners == {1: (0,), 2: (1,), 3: (2,), 4: (3,)}


def test_many_twins_are_tiled_or_proved_not_to_fit(monkeypatch):
    box, elbow = tuple(itertools.product(range(6), repeat=3)), ((0, 0, 0), (1, 0, 0), (0, 1, 0))
    assert sorted(cell for placed in tiling.tile(box, elbow) for cell in placed) == list(box)
    assert tiling.tile(tuple(itertools.product(range(3), range(3), [0])), elbow) is None
    monkeypatch.setattr(tiling, "_EFFORT", 100)
    with pytest.raises(tiling.TooHardError):
        tiling.tile(box, elbow)


@pytest.mark.parametrize("retype", [str, str.upper, lambda text: "\r\n" + text.replace("\n", "\r\n\r\n")])
def test_a_configuration_names_the_puzzle_and_tunes_it(tmp_path, retype):
    write_files(tmp_path, PUZZLE)
    (tmp_path / "config.xml").write_text(retype(CONFIGURATION), encoding="utf-16", newline="")
    puzzle, chosen = open_puzzle(str(tmp_path / "config.xml"))
    assert len(puzzle.slots) == 10
    assert (chosen.speed, chosen.collision_scale, chosen.friction, chosen.turn_step) == (2, 0.9, 0.25, 30)
    assert not chosen.recording


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"0.9"', '"9"', "line 5: cubeCollisionScaling"),
        ('"30"', '"nan"', "line 7: rotateStep"),
        ("puzzle.txt", "other.txt", "line 8: puzzleFile: there is no file"),
        ("false", "perhaps", "line 9: enableRecording"),
        ("</config>", "</confi>", "line 10: not well-formed"),
        ("<config>", "<!DOCTYPE config>\n<config>", "line 2: a DOCTYPE"),
    ],
)
def test_a_bad_configuration_names_its_line(tmp_path, old, new, message):
    write_files(tmp_path, PUZZLE)
    (tmp_path / "config.xml").write_text(CONFIGURATION.replace(old, new))
    with pytest.raises(InputError, match=message):
        open_puzzle(str(tmp_path / "config.xml"))


def test_the_files_as_the_thesis_prints_them(samples, tmp_path):
    thesis = next((samples / "papers").glob("000_*.txt")).read_text()
    library, puzzle, declaration, settings = re.findall(r"```\n(.*?)```", thesis, re.DOTALL)[:4]
    first, _, cross = library.partition("PIECE Piece6")
    # The thesis prints no shape for two of the pieces, so they are taken from their slots.
    for id in "23":
        cells = re.findall(rf"SLOT (\d \d \d) {id}\n", puzzle)
        first += f"PIECE Piece{id} {len(cells)}\n" + "\n".join(cells) + "\n"
    write_files(tmp_path, "", f"{first}PIECE Piece6{cross}ENDLIBRARY")
    (tmp_path / "Puzzle1.txt").write_text(puzzle + "ENDPUZZLE")
    (tmp_path / "config.xml").write_text(declaration + settings)
    opened, chosen = open_puzzle(str(tmp_path / "config.xml"))
    assert [len(opened.region(id)) for id in (1, 2, 3)] == [3, 3, 7]
    assert (chosen.speed, chosen.turn_speed, chosen.turn_step, chosen.recording) == (1, 1, 45, True)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("SLOT 2 0 0 2", "SLOT 2 0 1 2", r'line 10: piece "Bar" \(line 2\) cannot form'),
        ("GRID_SLOT 2 1 1 3\n", "", "line 1[12]: .*2 slots for 3 cubes"),
        ("1 2 0 4", "1 2 0 9", 'line 14: unknown piece id "9"'),
    ],
)
def test_a_slip_among_ids_that_count_the_piece_lines_is_blamed_on_its_own_line(tmp_path, old, new, message):
    slots = [f"GRID_SLOT {x} {y} {z} {n}" for n, (_, cells) in enumerate(CHAIR, 1) for x, y, z in cells]
    text = PUZZLE.partition("BBOX")[0] + "\n".join(slots)
    with pytest.raises(InputError, match=f"puzzle.txt: {message}"):
        open_puzzle(write_files(tmp_path, text.replace(old, new)))


def test_slots_outside_the_stated_size_draw_a_warning(tmp_path, caplog):
    open_puzzle(write_files(tmp_path, PUZZLE))
    assert not caplog.text
    open_puzzle(write_files(tmp_path, PUZZLE.replace("BBOX_SIZ 3", "BBOX_SIZ 2")))
    assert "line 5: BBOX_SIZ is 2, but the slots span 3" in caplog.text


@pytest.mark.parametrize(("typed", "gain"), [("0.002", 2), ("0.0001", 0.1), ("0", 0.1), ("1", 10)])
def test_the_mouse_sensitivity_counts_from_the_thesis_and_stays_usable(tmp_path, caplog, typed, gain):
    write_files(tmp_path, PUZZLE)
    (tmp_path / "config.xml").write_text(CONFIGURATION.replace('"0.002"', f'"{typed}"'))
    assert open_puzzle(str(tmp_path / "config.xml"))[1].mouse_speed == pytest.approx(gain)
    assert ("line 4: mouseMoveSensitivity is taken as" in caplog.text) == (typed in ("0", "1"))
