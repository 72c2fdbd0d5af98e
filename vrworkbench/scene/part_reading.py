"""Read a `[[part]]` table, of a scene or of an object."""

import re
from collections.abc import Callable

from vrworkbench.errors import warn
from vrworkbench.files.settings import Settings
from vrworkbench.scene.model import FINISHES, Part
from vrworkbench.spatial import vectors
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.units import METRES_PER_UNIT
from vrworkbench.spatial.vectors import ZERO, Vector

MAX_DISTANCE = 10_000.0
MIN_SIZE = 1e-5
MAX_BOXES = 10_000
MAX_DECLARED_FACES = 100

_SHAPES = ("mesh", "box", "sphere")
PART_KEYS = (
    *("name", *_SHAPES, "unit", "position", "rotation", "goal_position", "goal_rotation"),
    *("mass", "density", "friction", "fixed", "color", "finish", "collision_boxes"),
    *("attracted", "attracting", "centres", "squares", "effort"),
)
_PART = Part("")


def read_pose(table: Settings, prefix: str = "") -> Pose:
    position = table.vector(f"{prefix}position", ZERO)
    if vectors.length(position) > MAX_DISTANCE:
        raise table.error(
            f"{prefix}position is over {MAX_DISTANCE:,.0f} m from the origin. Give it in metres."
        )
    return Pose(position, table.rotation(f"{prefix}rotation"))


def read_part(table: Settings, find_mesh: Callable[[Settings], str]) -> Part:
    """The part, in the frame of whatever holds its table."""
    shapes = [key for key in _SHAPES if key in table]
    if len(shapes) != 1:
        raise table.error(f"has {' and '.join(shapes) or 'no shape'}. Give it one of: {', '.join(_SHAPES)}.")
    box = table.vector("box") if "box" in table else None
    if box and not all(MIN_SIZE <= edge <= MAX_DISTANCE for edge in box):
        raise table.error(f"box is {list(box)}. Use edge lengths from {MIN_SIZE:g} to {MAX_DISTANCE:g} m.")
    unit = table.choice("unit", METRES_PER_UNIT, "m")
    if unit != "m" and "mesh" not in table:
        warn(f"{table.place}: unit applies only to a mesh; its {shapes[0]} is in metres.")
    has_goal = "goal_position" in table or "goal_rotation" in table
    return Part(
        name=table.text("name"),
        mesh=find_mesh(table) if "mesh" in table else None,
        unit=unit,
        box=box,
        sphere=table.number("sphere", at_least=MIN_SIZE, at_most=MAX_DISTANCE) if "sphere" in table else None,
        pose=read_pose(table),
        goal=read_pose(table, "goal_") if has_goal else None,
        mass=positive(table, "mass"),
        density=table.number("density", _PART.density, above=0),
        friction=table.number("friction", _PART.friction, at_least=0, at_most=10),
        fixed=table.flag("fixed", False),
        control=table.flag("control", False),
        color=read_color(table),
        finish=table.choice("finish", FINISHES, _PART.finish),
        collision_boxes=_collision_boxes(table),
        attracted=_normals(table, "attracted"),
        attracting=_normals(table, "attracting"),
        centres=table.flag("centres", False),
        effort=table.number("effort", _PART.effort, at_least=0.1, at_most=10),
        squares=table.number("squares", at_least=MIN_SIZE, at_most=MAX_DISTANCE)
        if "squares" in table
        else None,
    )


def _normals(table: Settings, key: str) -> tuple[Vector, ...] | None:
    normals = tuple(map(vectors.vector, table.rows(key, 3))) if key in table else None
    if not are_sound_normals(normals):
        raise table.error(
            f"{key} takes up to {MAX_DECLARED_FACES} directions that are not zero, such as [[0, 0, 1]]."
        )
    return normals


def are_sound_normals(normals: tuple[Vector, ...] | None) -> bool:
    given = normals or ()
    return len(given) <= MAX_DECLARED_FACES and all(1e-9 < vectors.length(each) < 1e9 for each in given)


def _collision_boxes(table: Settings) -> tuple[tuple[float, ...], ...]:
    boxes = tuple(table.rows("collision_boxes", 6)) if "collision_boxes" in table else ()
    if len(boxes) > MAX_BOXES or not all(map(is_sound_box, boxes)):
        raise table.error(
            f"collision_boxes takes up to {MAX_BOXES:,} boxes, each a centre x, y, z and three edge lengths "
            "above 0, in metres."
        )
    return boxes


def is_sound_box(box: tuple[float, ...]) -> bool:
    return len(box) == 6 and all(abs(value) <= MAX_DISTANCE for value in box) and min(box[3:]) >= MIN_SIZE


def positive(table: Settings, key: str) -> float | None:
    return table.number(key, above=0) if key in table else None


def read_color(table: Settings) -> str | None:
    if "color" not in table:
        return None
    found = re.fullmatch(r"#?([0-9a-f]{6}|[0-9a-f]{3})", table.text("color").strip().lower())
    if not found:
        raise table.error(f'color is "{table.text("color")}". Use six hexadecimal digits, such as "#c0392b".')
    return "#" + (found[1] if len(found[1]) == 6 else "".join(digit * 2 for digit in found[1]))
