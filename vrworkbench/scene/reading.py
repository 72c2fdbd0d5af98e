"""Read a scene file."""

import re
from pathlib import Path

from vrworkbench.errors import InputError, unknown, warn
from vrworkbench.files.folders import library_folder
from vrworkbench.files.settings import Settings, read_settings
from vrworkbench.scene.model import (
    AIDS,
    FINISHES,
    MATE_KINDS,
    MAX_PARTS,
    Group,
    Mate,
    Part,
    Placement,
    Scene,
)
from vrworkbench.spatial import vectors
from vrworkbench.spatial.pose import IDENTITY, Pose
from vrworkbench.spatial.rotations import from_axes
from vrworkbench.spatial.units import METRES_PER_UNIT
from vrworkbench.spatial.vectors import ZERO, Vector

FORMAT = 1
MAX_DISTANCE = 10_000.0
MIN_SIZE = 1e-5
MAX_NESTING = 64
MAX_BOXES = 10_000
MAX_DECLARED_FACES = 100

_SHAPES = ("mesh", "box", "sphere")
_SCENE_KEYS = (
    *("format", "gravity", "hand_strength", "jig", "aid", "attraction_distance"),
    *("room", "group", "part", "mate"),
)
_PART_KEYS = (
    *("name", *_SHAPES, "unit", "position", "rotation", "goal_position", "goal_rotation", "parent"),
    *("mass", "density", "friction", "fixed", "color", "finish", "collision_boxes", "script"),
    *("attracted", "attracting", "centres", "squares"),
)
_MATE_KEYS = (
    *("name", "kind", "parts", "points", "axes", "references", "travel", "stroke", "keyed", "reversible"),
    *("engage_distance", "engage_angle", "break_stretch", "breakable"),
)
_PART = Part("")
_MATE = Mate("", "fixed", ("", ""), (IDENTITY, IDENTITY))
_SCENE = Scene()


def built_in_scenes() -> dict[str, Path]:
    return {path.parent.name: path for path in sorted(library_folder("scenes").glob("*/scene.toml"))}


def find_scene(name: str | Path) -> Path:
    """The file for a path, a folder that holds `scene.toml`, or a built-in's name."""
    path = Path(name)
    for candidate in (path, path / "scene.toml"):
        if candidate.is_file():
            return candidate
    built_in = built_in_scenes()
    if str(name) in built_in:
        return built_in[str(name)]
    raise InputError(f"{name}: no such scene file. Check the path, or use a built-in: {', '.join(built_in)}.")


def read_scene(name: str | Path) -> Scene:
    path = find_scene(name)
    if path.suffix.lower() in (".step", ".stp", ".iges", ".igs", ".glb", ".gltf", ".stl", ".obj", ".3mf"):
        raise InputError(f"{path}: this is a CAD file. Make a scene of it: vrworkbench import FILE -o FOLDER")
    file = read_settings(path)
    file.version(FORMAT)
    file.allow(_SCENE_KEYS)
    groups, world_from_group = _groups(file.tables("group"))
    tables = file.tables("part")
    if not 0 < len(tables) <= MAX_PARTS:
        raise file.error(f"there are {len(tables):,} [[part]] tables. A scene needs 1 to {MAX_PARTS:,}.")
    parts = tuple(_part(table, world_from_group) for table in tables)
    gravity = file.vector("gravity", _SCENE.gravity)
    if vectors.length(gravity) > 200:
        raise file.error("gravity is above the limit of 200. Give it in m/s², such as [0, 0, -9.81].")
    room = file.table("room").allow(("position", "rotation", "scale"))
    return Scene(
        parts=parts,
        mates=_mates(file.tables("mate"), dict.fromkeys(part.name for part in parts)),
        groups=groups,
        gravity=gravity,
        hand_strength=file.number("hand_strength", _SCENE.hand_strength, above=0, at_most=1e6),
        jig=file.flag("jig", False),
        placement=Placement(
            room.vector("position", ZERO),
            room.rotation("rotation"),
            room.number("scale", 1.0, at_least=1e-4, at_most=1e4),
        ),
        aid=file.choice("aid", AIDS, _SCENE.aid),
        attraction_distance=file.number(
            "attraction_distance", _SCENE.attraction_distance, above=0, at_most=1
        ),
        source=str(path),
    )


def _pose(table: Settings, prefix: str = "") -> Pose:
    position = table.vector(f"{prefix}position", ZERO)
    if vectors.length(position) > MAX_DISTANCE:
        raise table.error(
            f"{prefix}position is over {MAX_DISTANCE:,.0f} m from the origin. Give it in metres."
        )
    return Pose(position, table.rotation(f"{prefix}rotation"))


def _parent(table: Settings, groups: dict[str, Pose] | dict[str, Settings]) -> str | None:
    if "parent" not in table:
        return None
    if table.text("parent") not in groups:
        raise table.error(f"parent: {unknown('group', table.text('parent'), groups)}")
    return table.text("parent")


def _groups(tables: list[Settings]) -> tuple[tuple[Group, ...], dict[str, Pose]]:
    named = {table.allow(("name", "parent", "position", "rotation")).text("name"): table for table in tables}
    world_from_group = {}
    for name, table in named.items():
        pose, above = _pose(table), _parent(table, named)
        for _ in range(MAX_NESTING):
            if above is None:
                break
            pose, above = _pose(named[above]) @ pose, _parent(named[above], named)
        else:
            raise table.error(f"its parents form a loop, or nest over {MAX_NESTING} deep. Remove a parent.")
        world_from_group[name] = pose
    return tuple(Group(name, _parent(table, named)) for name, table in named.items()), world_from_group


def _part(table: Settings, world_from_group: dict[str, Pose]) -> Part:
    table.allow(_PART_KEYS)
    shapes = [key for key in _SHAPES if key in table]
    if len(shapes) != 1:
        raise table.error(f"has {' and '.join(shapes) or 'no shape'}. Give it one of: {', '.join(_SHAPES)}.")
    box = table.vector("box") if "box" in table else None
    if box and not all(MIN_SIZE <= edge <= MAX_DISTANCE for edge in box):
        raise table.error(f"box is {list(box)}. Use edge lengths from {MIN_SIZE:g} to {MAX_DISTANCE:g} m.")
    unit = table.choice("unit", METRES_PER_UNIT, "m")
    if unit != "m" and "mesh" not in table:
        warn(f"{table.place}: unit applies only to a mesh; its {shapes[0]} is in metres.")
    if "script" in table:
        warn(f"{table.place}: this release does not run scripts, so {table.path('script').name} is left out.")
    parent = _parent(table, world_from_group)
    world_from_parent = IDENTITY if parent is None else world_from_group[parent]
    has_goal = "goal_position" in table or "goal_rotation" in table
    return Part(
        name=table.text("name"),
        mesh=str(table.path("mesh").absolute()) if "mesh" in table else None,
        unit=unit,
        box=box,
        sphere=table.number("sphere", at_least=MIN_SIZE, at_most=MAX_DISTANCE) if "sphere" in table else None,
        pose=world_from_parent @ _pose(table),
        goal=world_from_parent @ _pose(table, "goal_") if has_goal else None,
        mass=_positive(table, "mass"),
        density=table.number("density", _PART.density, above=0),
        friction=table.number("friction", _PART.friction, at_least=0, at_most=10),
        fixed=table.flag("fixed", False),
        color=_color(table),
        finish=table.choice("finish", FINISHES, _PART.finish),
        parent=parent,
        collision_boxes=_collision_boxes(table),
        attracted=_normals(table, "attracted"),
        attracting=_normals(table, "attracting"),
        centres=table.flag("centres", False),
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


def _positive(table: Settings, key: str) -> float | None:
    return table.number(key, above=0) if key in table else None


def _color(table: Settings) -> str | None:
    if "color" not in table:
        return None
    found = re.fullmatch(r"#?([0-9a-f]{6}|[0-9a-f]{3})", table.text("color").strip().lower())
    if not found:
        raise table.error(f'color is "{table.text("color")}". Use six hexadecimal digits, such as "#c0392b".')
    return "#" + (found[1] if len(found[1]) == 6 else "".join(digit * 2 for digit in found[1]))


def _mates(tables: list[Settings], parts: dict[str, None]) -> tuple[Mate, ...]:
    taken = {table.text("name") for table in tables if "name" in table}
    mates = []
    for table in tables:
        first, second = table.allow(_MATE_KEYS).texts("parts", 2)
        for part in (first, second):
            if part not in parts:
                raise table.error(unknown("part", part, parts))
        if first == second:
            raise table.error(f'both parts are "{first}". Name two different parts.')
        name, copies = f"{first} + {second}", 1
        while name in taken:
            copies += 1
            name = f"{first} + {second} ({copies})"
        taken.add(name)
        mates.append(_mate(table, table.text("name", name), (first, second)))
    return tuple(mates)


def _mate(table: Settings, name: str, parts: tuple[str, str]) -> Mate:
    kind = table.choice("kind", MATE_KINDS)
    slides = kind in ("cylindrical", "slider")
    back, out = table.numbers("travel", 2, None if slides else (0, 0))
    if back > 0 or out < 0 or (slides and back == out):
        raise table.error("travel must run from 0 or less to 0 or more, such as [0, 0.04] for a 40 mm bore.")
    low, high = table.numbers("stroke", 2, (0, 0))
    if not back <= low <= 0 <= high <= out or (low < high and not slides):
        raise table.error("stroke must include 0 and lie within the travel of a cylindrical or slider mate.")
    points, axes = table.rows("points", 3, 2), table.rows("axes", 3, 2)
    references = table.rows("references", 3, 2) if "references" in table else [None, None]
    first, second = (_frame(table, *sides) for sides in zip(points, axes, references, strict=True))
    return Mate(
        name=name,
        kind=kind,
        parts=parts,
        frames=(first, second),
        travel=(back, out),
        stroke=(low, high),
        keyed=table.flag("keyed", False),
        reversible=table.flag("reversible", False),
        engage_distance=_positive(table, "engage_distance"),
        engage_angle=table.number("engage_angle", _MATE.engage_angle, above=0, at_most=60),
        break_stretch=_positive(table, "break_stretch"),
        breakable=table.flag("breakable", True),
    )


def _frame(
    table: Settings, point: tuple[float, ...], axis: tuple[float, ...], reference: tuple[float, ...] | None
) -> Pose:
    z = _direction(table, vectors.vector(axis), "an axis has no length")
    x = vectors.perpendicular(z)
    if reference is not None:
        x = _direction(table, vectors.across(vectors.vector(reference), z), "a reference lies along its axis")
    return Pose(vectors.vector(point), from_axes(x, vectors.cross(z, x), z))


def _direction(table: Settings, direction: Vector, problem: str) -> Vector:
    if vectors.length(direction) < 1e-9:
        raise table.error(f"{problem}. Give another direction.")
    return vectors.unit(direction)
