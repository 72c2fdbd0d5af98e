"""Tell screws and nuts, and their drives, from the shape of one part.

A drive alone does not make a fastener: a wheel may have a hexagonal hole, and a rod a fork. The drive must
also be on the axis of a round part, and in proportion to its shank or bore.
"""

import dataclasses
import math
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

import numpy as np
from msgspec.structs import replace

from vrworkbench.cad.fasteners.sections import (
    Outline,
    Section,
    Spindle,
    head,
    hexagon,
    is_hollow,
    is_round,
    recess,
    round_axes,
    two_flats,
)
from vrworkbench.cad.fasteners.standards import threads_for
from vrworkbench.cad.fasteners.thread_sizes import is_thread_diameter, taper_size
from vrworkbench.geometry.surface import Surface
from vrworkbench.scene.fasteners import HEADS, Drive, DriveKind, size_text
from vrworkbench.spatial.pose import Floats, Pose

_DIAMETERS = (0.001, 0.25)  # of a head or a nut, in metres
_MOST_SLENDER = 60  # its length, in those diameters
_HEAD = 1.15  # a head is at least this much wider than its shank
_SHANK_WAIST = 1.1
_WIDEST_HEAD = 3.2
_NECK = 1.15  # of its shank
_BLIND = 0.7  # of a part's length
_SHORTEST_STUB, _LONGEST_STUB = 0.2, 2.2  # diameters, of a fitting's thread
_DEEP_SLOT = 3e-3  # only in a small set screw
_LARGEST_CROSSED = 0.0105  # of set screws
_MARK, _MARK_RADII = 0.15, (0.15, 0.22, 0.3, 0.37, 0.45, 0.55, 0.7)  # diameters
_SIXTEENTH = 0.0254 / 16
_LARGEST_SQUARE_NUT = 0.0245
_WIDEST_FLANGE = 2.0  # in widths across flats
_METRIC = (1, 1.2, 1.4, 1.6, 2, 2.5, 3, 3.5, 4, 5, 6, 7, *range(8, 25, 2), *range(27, 49, 3))
# A recess's size and its greatest depth, in diameters of the shank.
_PROPORTIONS: dict[DriveKind, tuple[float, float, float]] = {
    "hexagon socket": (0.3, 1.25, 2.0),
    "square socket": (0.35, 0.95, 2.0),
    "star": (0.35, 1.5, 2.0),
    "cross": (0.35, _WIDEST_HEAD, 1.5),
    "slot": (0.06, 0.5, 1.0),
}
# A head's least and greatest size, and its least and greatest height, in diameters of the shank or the bore.
# Blocks, washers and pinions have the rarer shapes too, so those are held close to their standards.
_HEAD_PROPORTIONS: dict[DriveKind, tuple[float, float, float, float]] = {
    "hexagon": (1.05, _WIDEST_HEAD, 0.0, math.inf),
    "square": (0.95, 2.3, 0.37, 1.3),
    "twelve-point": (0.85, 1.7, 0.3, 1.3),
    "external star": (0.85, 1.45, 0.3, 1.3),
}
_NOUNS: dict[DriveKind, str] = {
    "hexagon": "hexagon bolt",
    "square": "square-head bolt",
    "twelve-point": "twelve-point bolt",
    "external star": "star-head bolt",
    "hexagon socket": "socket screw",
    "square socket": "square-socket screw",
    "star": "star screw",
    "cross": "cross-head screw",
    "slot": "slotted screw",
}


@dataclass(frozen=True)
class Fastener:
    """Heights are along the z of `part_from_axis`, which in a screw runs from its tip to its head.

    `thread` holds the heights between which a screw has its shank, or a nut its bore. A screw whose
    drive was not drawn has no `drives`.
    """

    kind: Literal["screw", "nut"]
    label: str
    part_from_axis: Pose
    drives: tuple[Drive, ...]
    diameter: float  # of the shank or the bore
    thread: tuple[float, float]
    headless: bool = False
    bore: tuple[float, float] | None = None  # heights of a hole that takes another screw, as in a pillar
    head: tuple[float, float] = (0.0, 0.0)  # a screw's greatest width, and the height of its top
    # A fitting has a body over its hexagon, or is a tube. Only its hole tells which end is screwed in.
    fitting: bool = False
    others: tuple["Fastener", ...] = ()  # that the same part may be
    waisted: bool = False  # as a captive screw is
    flats: float | None = None  # the width of a head that has two for a spanner, and no other drive
    marked: bool = False  # its head has a drive of a kind that is not known
    neck: Drive | None = None  # a carriage bolt's square


def recognise(surface: Surface) -> Fastener | None:
    if not len(surface.faces) or not _DIAMETERS[0] < surface.size < _MOST_SLENDER * _DIAMETERS[1]:
        return None
    plain = None
    for frame in round_axes(surface):
        ways = (Spindle(surface, way) for way in (frame, frame * (1, -1, -1, 1)))
        # A pillar with a stud looks like a nut from its other end.
        readings = [each for way in ways for each in _upright(way) if each]
        readings.sort(key=lambda each: (each.fitting, each.kind == "nut"))
        for found in readings:
            if found.drives:
                screws = (each for each in readings if each is not found and each.kind == "screw")
                others = (each for each in screws if each.drives and each.drives[0].kind == "hexagon")
                return dataclasses.replace(found, others=tuple(others))
            plain = plain or found
    return plain


def has_socket(surface: Surface, frame: Floats) -> bool:
    """Whether either end of any part has a blind socket for a key, on the z of this 4×4 frame."""
    for spindle in (Spindle(surface, way) for way in (frame, frame * (1, -1, -1, 1))):
        found = _recess(spindle)
        if (
            found
            and found.kind in ("hexagon socket", "star")
            and found.depth < _BLIND * (spindle.high - spindle.low)
        ):
            return True
    return False


def _upright(spindle: Spindle) -> list[Fastener | None]:
    """What it may be, with any head at the top."""
    width, length = 2 * spindle.radius, spindle.high - spindle.low
    if not (_DIAMETERS[0] < width < _DIAMETERS[1] and width / 20 < length < _MOST_SLENDER * width):
        return []
    count = min(max(round(8 * length / spindle.radius), 24), 400)
    heights = spindle.low + (np.arange(count) + 0.5) * length / count
    sections = [each for each in spindle.outside(heights) if np.isfinite(each.radii).any()]
    if not sections:
        return []
    heads = [_drive(spindle, run) for run in _runs([head(each) for each in sections])]
    flats = max(heads, key=lambda drive: (drive.kind == "hexagon", drive.size), default=None)
    if not flats or flats.kind == "hexagon":
        return _with_head(spindle, sections, flats) if flats else [_screw(spindle, sections, None)]
    if plug := _pipe_plug(spindle, sections, flats):
        return [plug]
    above = [each.radii for each in sections if each.height > flats.frame.position[2]]
    corners = 0.505 * HEADS[flats.kind] * flats.size
    if np.max(above, initial=0) < corners and any(found := _with_head(spindle, sections, flats)):
        return found
    # It is the neck of a carriage bolt, or a knurl; or the part is no more than a block.
    if flats.kind == "square" and spindle.radius < corners:
        return []
    screw = _screw(spindle, sections, None)
    if screw and flats.kind == "square" and not screw.marked and flats.size < _NECK * screw.diameter:
        screw = dataclasses.replace(screw, neck=_in_part(spindle, flats)) if not screw.drives else screw
    return [screw]


def _pipe_plug(spindle: Spindle, sections: list[Section], flats: Drive) -> Fastener | None:
    """With a square that is narrower than its thread."""
    top, diameter = flats.frame.position[2], 2 * spindle.radius
    under = top - flats.depth
    shank = [each for each in sections if each.height < under]
    if flats.kind != "square" or not (shank and taper_size(diameter)) or spindle.high - top > flats.depth / 3:
        return None
    round_ = np.mean([each.radii.min() > 0.85 * spindle.radius for each in shank]) > 0.8
    if not (round_ and 0.5 < flats.size / diameter < 0.8 and under - spindle.low < 1.5 * diameter):
        return None
    frame, drives = Pose.from_matrix(spindle.part_from_axis), (_in_part(spindle, flats),)
    return Fastener(
        "screw", f"{thread_text(diameter)} pipe plug", frame, drives, diameter, (spindle.low, under)
    )


def _with_head(spindle: Spindle, sections: list[Section], flats: Drive) -> list[Fastener | None]:
    screw = _screw(spindle, sections, flats)
    if spindle.radius > _WIDEST_FLANGE * flats.size / 2:
        # A wheel or a knob with a hexagonal boss; unless it stands on a thread, as a gauge does.
        return [screw] if screw and screw.fitting and screw.drives[0].open_only else []
    return [screw] if screw and not screw.fitting else [screw, _nut(spindle, flats)]


def _is_head(flats: Drive, diameter: float) -> bool:
    least, most, lowest, highest = _HEAD_PROPORTIONS[flats.kind]
    if flats.kind == "hexagon" and taper_size(diameter) and flats.depth < flats.size:
        least = 1.0
    standard = any(threads_for(flats.size, diameter / play) for play in (1.0, 1.05))
    if flats.kind == "square" and not (standard or flats.size < 1.03 * diameter):
        return False
    return least * diameter < flats.size < most * diameter and lowest < flats.depth / diameter < highest


def _screw(spindle: Spindle, sections: list[Section], flats: Drive | None) -> Fastener | None:
    widths = np.array([2 * each.radii[np.isfinite(each.radii)].max() for each in sections])
    in_head = widths > 0.9 * (flats.size if flats else widths.max())
    if (
        flats and flats.kind != "hexagon"
    ):  # which may be no wider than the shank, but at its corners or flange
        in_head = widths > 0.9 * widths.max()
    elif flats and in_head[: len(in_head) // 4].any() and taper_size(float(widths[len(widths) // 4])):
        in_head = widths > 1.08 * flats.size  # a pipe plug's hexagon is hardly wider than its thread
    below = int(in_head.argmax())
    diameter = float(np.percentile(widths[:below], 40)) if below else 0.0
    tip = float(np.median(widths[: max(below // 5, 1)]))
    waist = float(np.percentile(widths[:below], 15)) if below > 9 else tip
    waisted = _SHANK_WAIST * waist < tip < widths.max() / _HEAD and is_thread_diameter(tip)
    diameter = tip if waisted else diameter
    neck = sections[below].height
    # What is long for its width, over a short stub, is a set screw with a point.
    pointed = spindle.high - neck > max(0.75 * widths.max(), 1.5 * (neck - spindle.low))
    headed = below and _HEAD * diameter < widths.max() and neck - spindle.low > 0.45 * diameter
    headless = not flats and (pointed or not headed)
    if headless:
        diameter, below = float(np.percentile(widths, 70)), len(sections) * 2 // 3
    if not diameter or np.mean([is_round(each) for each in sections[:below]]) < 0.6:
        return None
    if any(hexagon(each, "hexagon") for each in sections[below // 2 : below // 2 + 1]):
        return None
    under, square = (spindle.high, 1.0) if headless else spindle.from_below(0.54 * diameter)
    if not (sections[0].height < under <= spindle.high) or under < sections[below - 1].height - diameter:
        under = sections[below].height  # past a shoulder or a flange
    if flats and flats.kind == "square":  # whose flats may be too near the shank to be met from below
        under, square = min(under, flats.frame.position[2] - flats.depth), 1.0
    height, shank = spindle.high - under, under - spindle.low
    fitting = shank < 0.45 * diameter or _is_tube(spindle, spindle.low, under, diameter, flats)
    if fitting and not (flats and flats.kind == "hexagon" and shank > _SHORTEST_STUB * diameter):
        return None
    if flats:
        top = flats.frame.position[2]
        pillar = flats.depth > 1.5 * flats.size
        if not _is_head(flats, diameter):
            return None
        at_end = spindle.high - top <= 0.3 * flats.size
        fitting |= spindle.high - top > shank
        if fitting and not (is_thread_diameter(diameter) and shank < _LONGEST_STUB * diameter):
            return None  # the other way up
        if (pillar or flats.kind != "hexagon") and not at_end:
            return None  # a hexagonal shaft with a journal at each end
        above = [width for width, each in zip(widths, sections, strict=True) if each.height > top]
        flats = replace(flats, open_only=bool(max(above, default=0) > 1.02 * HEADS[flats.kind] * flats.size))
    elif widths.max() > _WIDEST_HEAD * diameter or height > 2 * diameter:
        return None
    drives = [flats] if flats else []
    if (found := _recess(spindle)) and _in_proportion(found, diameter, shank, headless):
        # A cross is often drawn right across the head, but its blade goes by the thread.
        drives.append(
            replace(found, size=min(found.size, 1.2 * diameter)) if found.kind == "cross" else found
        )
    if not drives and (headless or shank < diameter):
        return None
    length = spindle.high - spindle.low if square < 0.9 else shank  # a countersunk head counts
    noun = _NOUNS[drives[0].kind] if drives else "screw"
    noun = noun.replace("screw", "set screw") if headless else noun
    return Fastener(
        "screw",
        f"{thread_text(diameter)} × {round(1000 * length, 1):g} {noun}",
        Pose.from_matrix(spindle.part_from_axis),
        tuple(_in_part(spindle, drive) for drive in drives),
        diameter,
        (spindle.low, under),
        headless,
        (under, spindle.high) if flats and len(drives) == 1 and _bore(spindle, under, spindle.high) else None,
        (float(widths.max()), spindle.high),
        fitting,
        waisted=waisted,
        flats=None if drives else two_flats(sections[-2]),
        marked=not drives
        and any(spindle.dips(each * diameter, _MARK * diameter) > 1 for each in _MARK_RADII),
    )


def _is_tube(spindle: Spindle, low: float, high: float, diameter: float, flats: Drive | None) -> bool:
    """A bush or a lock nut's collar. A pipe fitting is hollow too, but longer, and has flats."""
    middle = spindle.inside(np.array([0.7 * low + 0.3 * high]))[0]
    hollow = is_hollow(middle) and is_round(middle) and middle.radii.min() > 0.22 * diameter
    return hollow and not (flats and high - low > max(flats.depth, 0.7 * diameter))


def _in_proportion(drive: Drive, diameter: float, shank: float, headless: bool) -> bool:
    least, most, deepest = _PROPORTIONS[drive.kind]
    if headless and drive.kind == "slot":  # else a shaft with a tongue coupling, a clevis or a piston
        shallow = drive.depth < min(0.55 * diameter, max(0.38 * diameter, _DEEP_SLOT), 0.55 * shank)
        return least < drive.size / diameter < 0.27 and shallow and shank < 8 * diameter
    if headless and drive.kind == "square socket":  # a shaft that takes a square one
        return False
    if headless and drive.kind == "cross" and diameter > _LARGEST_CROSSED:  # a piston's pocket and pin hole
        return False
    if headless:
        most, deepest = min(most, 0.8), 4.0
    return least < drive.size / diameter < most and drive.depth < deepest * diameter


def _nut(spindle: Spindle, flats: Drive) -> Fastener | None:
    top = flats.frame.position[2]
    bore = _bore(spindle, top - flats.depth, top)
    length = spindle.high - spindle.low
    if not (1.1 * bore < flats.size and _is_head(flats, bore)) or length > flats.depth + 1.5 * flats.size:
        return None
    block = length > 1.2 * flats.depth or length > 0.65 * flats.size or flats.size > _LARGEST_SQUARE_NUT
    if flats.kind == "external star" or (flats.kind == "square" and block):
        return None
    beneath = Drive(
        flats.kind,
        flats.size,
        flats.frame @ Pose((0.0, 0.0, -flats.depth), (1.0, 0.0, 0.0, 0.0)),
        flats.depth,
    )
    threads = threads_for(flats.size, bore) if flats.kind == "hexagon" else []
    size = thread_text(min(threads)) if threads else size_text(flats.size)
    return Fastener(
        "nut",
        f"{size} {flats.kind} {'pillar' if length > 1.5 * flats.size else 'nut'}",
        Pose.from_matrix(spindle.part_from_axis),
        (_in_part(spindle, flats), _in_part(spindle, beneath)),
        bore,
        (spindle.low, spindle.high),
        bore=(spindle.low, spindle.high),
    )


def _bore(spindle: Spindle, low: float, high: float) -> float:
    """The diameter of a round hole between two heights, or 0."""
    sections = spindle.inside(np.linspace(low, high, 14)[1:-1])
    holes = [2 * float(np.median(each.radii)) for each in sections if is_hollow(each) and is_round(each)]
    return float(np.median(holes)) if len(holes) >= 2 else 0.0


def _recess(spindle: Spindle) -> Drive | None:
    """In the top end."""
    deepest = min(spindle.high - spindle.low, 4 * spindle.radius)
    step = min(spindle.radius / 20, deepest / 20)
    outlines, floor = [], spindle.high
    for section in spindle.inside(spindle.high - np.arange(step / 2, deepest, step)):
        if not is_hollow(section):
            break
        outlines.append(recess(section, spindle.radius))
        floor = section.height - step / 2 if outlines[-1] else floor
    run = max(_runs(outlines), key=len, default=[])
    if (
        len(run) < 2
        or next(row for row, each in enumerate(outlines) if each is run[0]) * step > 0.8 * spindle.radius
    ):
        return None
    size = max(each.size for each in run) if run[0].kind == "cross" else run[len(run) // 2].size
    angle = run[len(run) // 2].angle
    return Drive(run[0].kind, size, _turned(spindle.high, angle), spindle.high - floor)


def _runs(outlines: list[Outline | None]) -> list[list[Outline]]:
    """Those of one kind in a row."""
    rows = groupby(outlines, key=lambda each: each and each.kind)
    return [[each for each in run if each] for kind, run in rows if kind]


def _drive(spindle: Spindle, run: list[Outline]) -> Drive:
    widest = sorted(run, key=lambda each: each.size)[len(run) * 3 // 4]
    faces = np.concatenate([each.faces for each in run if abs(each.size / widest.size - 1) < 0.05])
    low, high = spindle.span(faces)
    return Drive(widest.kind, widest.size, _turned(high, widest.angle), high - low)


def _turned(height: float, angle: float) -> Pose:
    return Pose((0.0, 0.0, height), (0.0, 0.0, math.sin(angle / 2), math.cos(angle / 2)))


def _in_part(spindle: Spindle, drive: Drive) -> Drive:
    return replace(drive, frame=Pose.from_matrix(spindle.part_from_axis) @ drive.frame)


def nut_threads(nut: Fastener | None) -> list[float]:
    """The diameters that it may be for, if it is a plain hexagon nut of a standard size."""
    if not nut or nut.kind != "nut" or (flats := nut.drives[0]).kind != "hexagon":
        return []
    length = nut.thread[1] - nut.thread[0]
    return [each for each in threads_for(flats.size, nut.diameter) if 0.45 * each < length < 1.4 * each]


def thread_text(diameter: float) -> str:
    nearest = min(_METRIC, key=lambda size: abs(size - 1000 * diameter))
    inches = _SIXTEENTH * round(diameter / _SIXTEENTH)  # facets make a shank a little thinner
    metric = 0.996 < 1000 * diameter / nearest < 1.004
    if (
        text := size_text(inches if not metric and 0.996 * inches < diameter < inches else diameter)
    ).endswith("in"):
        return text
    # The crest of a modelled thread is a little under its size.
    return f"M{nearest:g}" if 0.97 < 1000 * diameter / nearest < 1.004 else f"Ø{1000 * diameter:.3g}"
