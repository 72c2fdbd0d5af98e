"""Read a scene file's mates, couplings and bearings."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from vrworkbench.errors import unknown
from vrworkbench.files.settings import Settings
from vrworkbench.scene.mechanisms import COUPLING_KINDS, MAX_RATIO, Band, Bearing, Coupling, CouplingKind
from vrworkbench.scene.model import MATE_KINDS, Mate, Part
from vrworkbench.scene.part_reading import MAX_DISTANCE, positive
from vrworkbench.spatial import vectors
from vrworkbench.spatial.pose import IDENTITY, Pose
from vrworkbench.spatial.rotations import from_axes
from vrworkbench.spatial.vectors import Vector

_SHARED_KEYS = ("name", "kind", "parts", "points", "axes", "references", "unsure")
_MATE_KEYS = (
    *(*_SHARED_KEYS, "travel", "stroke", "swing", "keyed", "reversible", "radius", "split", "spindle"),
    *("engage_distance", "engage_angle", "break_stretch", "breakable", "accepts_overlap"),
)
_IMPORTED_MESH = re.compile(r"[/\\]meshes[/\\][^/\\]*-[0-9a-f]{10}\.\w+$")
_MATE = Mate("", "fixed", ("", ""), (IDENTITY, IDENTITY))


def is_imported(part: Part) -> bool:
    """Whether its mesh is a file that `import` wrote. The mates of such parts accept no overlap."""
    return bool(part.mesh and _IMPORTED_MESH.search(part.mesh))


def read_mates(file: Settings, parts: dict[str, Part]) -> tuple[Mate, ...]:
    return tuple(
        _mate(table, name, pair, any(is_imported(parts[each]) for each in pair))
        for table, name, pair in _pairs(file.tables("mate"), parts)
    )


def read_couplings(file: Settings, parts: Collection[str], mates: Sequence[Mate]) -> tuple[Coupling, ...]:
    return tuple(_coupling(*each, mates, parts) for each in _pairs(file.tables("coupling"), parts))


def read_bearings(file: Settings, parts: Collection[str]) -> tuple[Bearing, ...]:
    bearings = []
    for table in file.tables("bearing"):
        names = table.allow(("name", "parts")).texts("parts")
        _check_known(table, names, parts)
        if len(set(names)) < 2:
            raise table.error("it needs at least its two rings. Name them first in parts.")
        bearings.append(Bearing(table.text("name", names[0]), names))
    return tuple(bearings)


def axle_of(part: str, mates: Iterable[Mate], *, sliding: bool = False) -> Pose | None:
    """The frame, in the part, of the mate on which it most likely turns or slides."""
    kinds = ("slider", "cylindrical") if sliding else ("hinge", "cylindrical")
    own = [mate for mate in mates if part in mate.parts and mate.kind in kinds]
    if not own:
        return None
    mate = max(own, key=lambda mate: (sliding and mate.stroke != (0, 0), mate.radius))
    return mate.frames[mate.parts.index(part)]


def _check_known(table: Settings, names: Iterable[str], parts: Collection[str]) -> None:
    for name in names:
        if name not in parts:
            raise table.error(unknown("part", name, parts))


def two_parts(table: Settings, parts: Collection[str]) -> tuple[str, str]:
    first, second = table.texts("parts", 2)
    _check_known(table, (first, second), parts)
    if first == second:
        raise table.error(f'both parts are "{first}". Name two different parts.')
    return first, second


def _pairs(tables: list[Settings], parts: Collection[str]) -> Iterator[tuple[Settings, str, tuple[str, str]]]:
    taken = {table.text("name") for table in tables if "name" in table}
    for table in tables:
        first, second = two_parts(table, parts)
        name, copies = f"{first} + {second}", 1
        while name in taken:
            copies += 1
            name = f"{first} + {second} ({copies})"
        taken.add(name)
        yield table, table.text("name", name), (first, second)


def _mate(table: Settings, name: str, parts: tuple[str, str], imported: bool) -> Mate:
    kind = table.allow(_MATE_KEYS).choice("kind", MATE_KINDS)
    slides = kind in ("cylindrical", "slider")
    back, out = table.numbers("travel", 2, None if slides else (0, 0))
    if back > 0 or out < 0 or (slides and back == out):
        raise table.error("travel must include 0, and a slide needs some: [0, 0.04] for a 40 mm bore.")
    low, high = table.numbers("stroke", 2, (0, 0))
    if not back <= low <= 0 <= high <= out or (low < high and not slides):
        raise table.error("stroke must include 0 and lie within the travel of a cylindrical or slider mate.")
    least, most = table.numbers("swing", 2, (0, 0))
    if not -360 <= least <= 0 <= most <= 360:
        raise table.error("swing must include 0, in degrees, such as [-30, 90]. For full turns use [0, 360].")
    return Mate(
        name=name,
        kind=kind,
        parts=parts,
        frames=_frames(table),
        travel=(back, out),
        stroke=(low, high),
        keyed=table.flag("keyed", False),
        reversible=table.flag("reversible", False),
        engage_distance=positive(table, "engage_distance"),
        engage_angle=table.number("engage_angle", _MATE.engage_angle, above=0, at_most=60),
        break_stretch=positive(table, "break_stretch"),
        breakable=table.flag("breakable", True),
        accepts_overlap=table.flag("accepts_overlap", not imported),
        radius=table.number("radius", 0.0, at_least=0, at_most=MAX_DISTANCE),
        split=table.flag("split", False),
        swing=(least, most),
        spindle=_band(table, table.numbers("spindle", 4)) if "spindle" in table else None,
        unsure=table.text("unsure", ""),
    )


def _coupling(
    table: Settings, name: str, parts: tuple[str, str], mates: Sequence[Mate], known: Collection[str]
) -> Coupling:
    kind = table.choice("kind", COUPLING_KINDS)
    table.allow(
        (
            *_SHARED_KEYS,
            "teeth",
            "bands",
            "arcs",
            "pins",
            *(("ratio", "belt") if kind == "gear" else ("lead",)),
        )
    )
    _check_known(table, filter(None, [table.text("belt", "")]), known)
    teeth = table.numbers("teeth", 2 if kind == "gear" else 1) if "teeth" in table else ()
    if not all(1 <= count <= 1e5 and count.is_integer() for count in teeth):
        raise table.error("teeth must be whole numbers from 1 to 100,000, such as [20, 40].")
    arcs = table.numbers("arcs", 2) if "arcs" in table else ()
    if arcs and not (teeth and all(0 < arc <= 360 for arc in arcs)):
        raise table.error("arcs must be degrees up to 360, such as [360, 90], and teeth must be given too.")
    ratio = table.number("ratio", at_least=-MAX_RATIO, at_most=MAX_RATIO) if kind == "gear" else 0.0
    if kind == "gear" and abs(ratio) < 1 / MAX_RATIO:
        raise table.error("ratio is 0, or nearly. Give the second part's turns for one of the first.")
    if kind == "gear" and teeth:
        if not math.isclose(abs(ratio), teeth[0] / teeth[1], rel_tol=0.005):
            raise table.error(
                f"ratio is {ratio:g}, but teeth make {teeth[0] / teeth[1]:.6g}. Change both, or drop teeth."
            )
        ratio = math.copysign(teeth[0] / teeth[1], ratio)
    return Coupling(
        name=name,
        kind=kind,
        parts=parts,
        frames=_frames(table) if "points" in table or "axes" in table else _axles(table, kind, parts, mates),
        ratio=ratio,
        lead=table.number("lead", None if kind == "rack" else 0.0, at_least=-100, at_most=100),
        teeth=tuple(map(int, teeth)),
        bands=tuple(_band(table, row) for row in table.rows("bands", 4, 2)) if "bands" in table else (),
        unsure=table.text("unsure", ""),
        arcs=tuple(arcs),
        pins=table.texts("pins") if "pins" in table else (),
        belt=table.text("belt", ""),
    )


def axles_of(kind: CouplingKind, parts: tuple[str, str], mates: Sequence[Mate]) -> list[Pose | None]:
    """A coupling's frames, from its parts' mates. A screw's is the mate between the two."""
    if kind == "screw":
        between = [mate for mate in mates if set(mate.parts) == set(parts)]
        return [axle_of(part, between) for part in parts]
    return [axle_of(parts[0], mates), axle_of(parts[1], mates, sliding=kind == "rack")]


def _axles(
    table: Settings, kind: CouplingKind, parts: tuple[str, str], mates: Sequence[Mate]
) -> tuple[Pose, Pose]:
    first, second = axles_of(kind, parts, mates)
    if first is None or second is None:
        name = parts[first is not None]
        raise table.error(f'"{name}" has no mate that gives its axis. Add one, or give points and axes.')
    return first, second


def _band(table: Settings, numbers: tuple[float, ...]) -> Band:
    inner, outer, low, high = numbers
    if not (0 <= inner < outer <= MAX_DISTANCE and -MAX_DISTANCE <= low < high <= MAX_DISTANCE):
        raise table.error("a band is two radii and then two heights, each pair rising. Correct or remove it.")
    return inner, outer, low, high


def _frames(table: Settings) -> tuple[Pose, Pose]:
    points, axes = table.rows("points", 3, 2), table.rows("axes", 3, 2)
    references = table.rows("references", 3, 2) if "references" in table else [None, None]
    first, second = (_frame(table, *sides) for sides in zip(points, axes, references, strict=True))
    return first, second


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
