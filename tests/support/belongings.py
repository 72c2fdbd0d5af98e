"""The files that a reader of the manual brings: CAD, a room, a scene, calibration samples and a puzzle."""

from fnmatch import fnmatch

import numpy as np

from support import calibration, puzzles
from support.cad_files import Step, block, matrix, rod
from support.running import TWO_CUBES
from support.sites import wall

ROOM = '<pvx><Machine Name="front" LowerLeft="-2 0 -1" LowerRight="2 0 -1" UpperRight="2 2.5 -1"/></pvx>'
HANDS = """time,hand,x,y,z,qx,qy,qz,qw,grip
0,right,-0.1,0,0.025,0,0,0,1,1
0.3,right,0,0,0.04,0,0,0,1,0
"""
CONFIGURATION = '<config><puzzleFile name="chair.txt"/><rotateStep value="45"/></config>'


def gearbox():
    """A housing, a wheel on a shaft, and a lid, in millimetres."""
    bore = rod(5.1, (0, 0, -1), 50, sides=16)
    solids = {
        "housing": block((-40, -40, 0), (40, 40, 30)) - block((-30, -30, 10), (30, 30, 31)) - bore,
        "shaft": rod(5, (0, 0, 0), 45, sides=16),
        "wheel": rod(20, (0, 0, 10), 10, sides=16) - bore,
        "lid": block((-40, -40, 30), (40, 40, 35)) - bore,
    }
    file = Step()
    file.product("gearbox", holds=[(file.product(name, solid), matrix()) for name, solid in solids.items()])
    return file.bytes().decode()


def swinging():
    turns = np.random.default_rng(1).uniform(-0.6, 0.6, (60, 3))
    poses = calibration.pivoting(np.array([0.1, 0, 0]), np.array([0.2, 0.3, 0.9]), turns)
    return _table("x,y,z,qx,qy,qz,qw", calibration.rows(poses))


def _table(header, rows):
    return "\n".join([header, *(",".join(f"{value:.9g}" for value in row) for row in rows), ""])


FILES = {
    "*.step": gearbox,
    "*.pvx": lambda: ROOM,
    "scene.toml": lambda: TWO_CUBES,
    "my/scene.toml": lambda: TWO_CUBES,
    "hands.csv": lambda: HANDS,
    "my.toml": wall,
    "swinging.csv": swinging,
    "config.xml": lambda: CONFIGURATION,
    "shapes.txt": lambda: puzzles.LIBRARY,
    "chair.txt": lambda: puzzles.puzzle_text(puzzles.CHAIR),
    "mine.txt": lambda: "".join(f"PIECE {name}\n" for name, _ in puzzles.CHAIR),
    "poses.csv": lambda: _table(
        "x,y,z,qx,qy,qz,qw", [pose.row() for pose in puzzles.poses_of(puzzles.CHAIR)]
    ),
}
NAMED_INSIDE = {"config.xml": "chair.txt"}


def bring(newcomer, name):
    """Supply the file that a word names, unless an earlier command has written it."""
    if name == "lab.toml":
        assert newcomer.lab.site.name == name
    for pattern, content in FILES.items():
        if fnmatch(name, pattern) and not (newcomer.folder / name).exists():
            newcomer.save(name, content())
    if name in NAMED_INSIDE:
        bring(newcomer, NAMED_INSIDE[name])
