"""The engine's parts as solids, in millimetres, each upright in its own frame."""

import math
from collections.abc import Sequence
from itertools import product

from manifold3d import CrossSection, Manifold, OpType

from . import dimensions as size

Outline = Sequence[tuple[float, float]]
Span = tuple[float, float]

SIDES = 48
FAR = 300.0
BOTH_WAYS = (-1.0, 1.0)


def block() -> Manifold:
    """An open crankcase on feet, with the main bearing behind it and the cylinder's deck above.

    The origin is on the bench, below the cylinder.
    """
    floor, deck, mouth = -size.AXIS_HEIGHT, size.DECK, size.BEARING_MOUTH
    sole = floor + 11
    cavity = size.FLYWHEEL_RADIUS + 5
    bolts = [_polar(73, degrees) for degrees in (15, 165, 205, 335, 245, 295)]
    case = _circle(75) + _polygon([(-68, sole), (68, sole), (52, deck - 2), (-52, deck - 2)])
    feet = [(x, y) for x in (-84, 84) for y in (-24, 78)]
    gusset = [(10, 28), (10, deck - 2), (-36, deck - 2), (-36, deck - 14)]
    body = _union(
        _slab(162, 132, 10, (floor, sole)).translate((0, 27, 0)),
        *(_foot(floor).translate((x, y, 0)) for x, y in feet),
        _along_y(case, (8, 46)),
        *(_along_y(_circle(8, centre, sides=20), (5, 46)) for centre in bolts),
        *(_along_y(_circle(5.5, centre, sides=6), (1, 6)) for centre in bolts),
        _slab(106, 86, 8, (deck - 11, deck)).translate((0, 3, 0)),
        *(_along_x(_polygon(gusset), (x - 5, x + 5)) for x in (-45, 45)),
        _turned_about_y([(0, 45), (27, 45), (22, 54), (20, 84), (23, 84), (23, 92), (21, 94), (0, 94)]),
        _along_x(_polygon([(45, sole), (90, sole), (82, -12), (82, 12), (45, 70)]), (-5, 5)),
        *(_along_x(_polygon([(45, sole), (88, sole), (45, 10)]), (x - 4, x + 4)) for x in (-54, 54)),
        *(_stud().translate((x, y, deck)) for x, y in size.STUDS),
    )
    # The rod goes in from the front, and the piston's skirt dips below the deck.
    throat = CrossSection.batch_hull([_circle(34), _circle(34, (0, -60))])
    hollow = body - _union(
        _along_y(_circle(cavity), (-FAR, mouth + 2)),
        _along_z(throat, (0, deck + 1)),
    )
    thrust_face = _turned_about_y([(0, mouth), (20, mouth), (20, mouth + 3), (0, mouth + 3)])
    bearing = _turned_about_y(_bore(size.SHAFT_RADIUS, (mouth, 94), 2))
    return (hollow + thrust_face - bearing).translate((0, 0, -floor))


def crankshaft() -> Manifold:
    """An overhung crank: its web is a toothed flywheel with a counterweight, and its pin ends in a handle."""
    shaft, end, rim = size.SHAFT_RADIUS, size.SHAFT_END, size.FLYWHEEL_RADIUS
    shoulder = size.BEARING_MOUTH - size.CLEARANCE
    wheel = [(0, 24), (44, 24), (46, 14), (rim - 5, 14), (rim - 3.5, 15.5), (rim - 3.5, 31), (0, 31)]
    tooth = ((rim - 4, -3.2), (rim, -1.5), (rim, 1.5), (rim - 4, 3.2))
    teeth = [_polar(radius, middle + offset) for middle in range(5, 360, 10) for radius, offset in tooth]
    throw = (0.0, size.CRANK_RADIUS)
    arm = CrossSection.batch_hull([_circle(19), _circle(15, throw)])
    weight = _circle(49) ^ _polygon([(0, 6), (-60, -16), (-60, -60), (60, -60), (60, -16)])
    pin, face, tip = size.CRANK_PIN_RADIUS, size.ROD_WIDTH / 2 + size.CLEARANCE, size.HANDLE_END
    handle = [(0, tip), (5, tip), (7, tip + 2), (7, tip + 18), (5.5, -13), (pin - 2, -10), (pin, -8)]
    return _union(
        _turned_about_y(wheel),
        _along_y(_polygon(teeth), (24, 31)),
        _along_y(arm + weight, (11, 25)),
        _turned_about_y([(0, 30), (18, 30), (18, shoulder), (0, shoulder)]),
        _turned_about_y([(0, 30), (shaft, 30), (shaft, end - 2), (shaft - 2, end), (0, end)]),
        _turned_about_y([*handle, (pin, face), (13, face), (13, 12), (0, 12)]).translate((0, 0, throw[1])),
    ) - _union(*(_along_y(_circle(8, _polar(33, degrees), sides=24), (0, 40)) for degrees in (25, 155)))


def rod() -> Manifold:
    """An I-section shank between two eyes. The origin is at the centre of the big end."""
    length, half = size.ROD_LENGTH, size.ROD_WIDTH / 2
    shank = _polygon([(-11, 0), (11, 0), (7, length), (-7, length)])
    pocket = CrossSection.batch_hull([_circle(6.8, (0, 28), 24), _circle(4.6, (0, length - 20), 24)])
    body = _union(
        _along_y(shank, (-5, 5)) - _along_y(pocket, (-6, -1.5)) - _along_y(pocket, (1.5, 6)),
        _turned_about_y(_chamfered(16.5, (-half, half), 1)),
        _turned_about_y(_chamfered(12, (-half, half), 1)).translate((0, 0, length)),
        _slab(45, 11, 5, (-7, 8)),
        *(_along_z(_circle(4.5, (x, 0), sides=6), (-11, 0)) for x in (-17.5, 17.5)),
    )
    big_end = _turned_about_y(_bore(size.CRANK_PIN_RADIUS, (-half, half), 1.5))
    small_end = _turned_about_y(_bore(size.PIN_RADIUS, (-half, half), 1.5)).translate((0, 0, length))
    return body - big_end - small_end


def piston() -> Manifold:
    """Three ring grooves above a skirt with flats. The origin is at the centre of the pin."""
    radius, top, bottom, flat = size.PISTON_RADIUS, size.CROWN, -size.SKIRT, size.PISTON_FLATS
    groove = ((0.0, 0.0), (1.8, 0.0), (1.8, 1.8), (0.0, 1.8))
    grooves = [(radius - depth, low + rise) for low in (13.5, 17.5, 21.5) for depth, rise in groove]
    skirt = [(0, bottom), (radius - 1, bottom), (radius, bottom + 1)]
    crown = [(radius, top - 2), (radius - 2, top), (19, top), (16, top - 1.5), (0, top - 1.5)]
    flats = [_along_y(_rounded(60, 40, 4).translate((0, -9.5)), (way * flat, way * 40)) for way in BOTH_WAYS]
    return _turned([*skirt, *grooves, *crown]) - _union(
        *flats,
        _slab(44, 22, 4, (bottom - 1, 18)),
        _turned_about_y(_bore(size.PIN_RADIUS, (-flat, flat), 1.5)),
    )


def pin() -> Manifold:
    """The piston pin. The origin is at its centre."""
    half = size.PIN_LENGTH / 2
    return _turned_about_y(_chamfered(size.PIN_RADIUS, (-half, half), 1.2))


def cylinder() -> Manifold:
    """A finned barrel and head, with a window at the front. The origin is at the centre of its base."""
    depth = size.BORE_DEPTH
    fin = ((34.0, 0.0), (48.0, 1.0), (48.0, 3.5), (34.0, 4.5))
    fins = [(radius, low + rise) for low in range(22, 86, 9) for radius, rise in fin]
    head = [(34, depth + 2), (47, depth + 2), (48, depth + 3), (48, depth + 10), (0, depth + 10)]
    dome = _turned([(0, depth), (46, depth), (46, depth + 14), (36, depth + 25), (0, depth + 25)])
    blades = _union(*(_box((x - 2, x + 2), (-50, 50), (depth + 9, FAR)) for x in (-36, -26, -16, 16, 26, 36)))
    body = _union(
        _slab(106, 80, 8, (0, 8)),
        _turned([(0, 7), (37, 7), (37, 10), (34, 13), *fins, *head]),
        blades ^ dome,
        spark_plug(),
    )
    bore = size.PISTON_RADIUS + size.PISTON_CLEARANCE
    stud_hole = _turned(_bore(size.STUD_RADIUS + 0.2, (0, 8), 1), 16)
    return body - _union(
        _turned([(0, -1), (bore + 3, -1), (bore + 3, 0), (bore, 3), (bore, depth), (0, depth)]),
        window(),
        *(stud_hole.translate((x, y, 0)) for x, y in size.STUDS),
    )


def window() -> Manifold:
    """What is cut out of the cylinder to show the piston."""
    return _along_z(_polygon([(0, 0), _polar(80, 225), _polar(80, 315)]), (16, size.BORE_DEPTH - 0.5))


def spark_plug() -> Manifold:
    insulator = [
        (0, 0),
        (5.5, 0),
        (5.5, 20),
        (4.5, 22),
        (4.5, 31),
        (2, 32),
        (2, 34),
        (3, 35),
        (3, 38),
        (0, 39),
    ]
    plug = _turned(insulator, 24) + _along_z(_circle(10, sides=6), (0, 12))
    return plug.translate((0, 0, size.BORE_DEPTH + 9))


SOLIDS = {solid.__name__: solid for solid in (block, crankshaft, rod, piston, pin, cylinder)}


def _foot(floor: float) -> Manifold:
    pad = _turned([(0, 0), (15, 0), (15, 12), (13, 14), (0, 14)], 32)
    return (pad + _along_z(_circle(7.5, sides=6), (13, 20))).translate((0, 0, floor))


def _stud() -> Manifold:
    return _turned(_chamfered(size.STUD_RADIUS, (-2, size.STUD_HEIGHT), 1), 16)


def _chamfered(radius: float, span: Span, chamfer: float) -> Outline:
    low, high = span
    inner = radius - chamfer
    return [
        (0, low),
        (inner, low),
        (radius, low + chamfer),
        (radius, high - chamfer),
        (inner, high),
        (0, high),
    ]


def _bore(shaft_radius: float, span: Span, lead_in: float) -> Outline:
    """What to take away for a shaft to run in, with a lead-in at each end."""
    low, high = span
    radius = shaft_radius + size.CLEARANCE
    # The cones run on past the faces, so that no edge of the cut lies in one.
    mouth = radius + lead_in + 0.5
    wall = [(mouth, low - 0.5), (radius, low + lead_in), (radius, high - lead_in), (mouth, high + 0.5)]
    return [(0, low - 0.5), *wall, (0, high + 0.5)]


def _polar(radius: float, degrees: float) -> tuple[float, float]:
    return radius * math.cos(math.radians(degrees)), radius * math.sin(math.radians(degrees))


def _polygon(outline: Outline) -> CrossSection:
    return CrossSection.even_odd([list(outline)])


def _circle(radius: float, centre: tuple[float, float] = (0, 0), sides: int = SIDES) -> CrossSection:
    return CrossSection.circle(radius, sides).translate(centre)


def _rounded(width: float, depth: float, corner: float) -> CrossSection:
    x, y = width / 2 - corner, depth / 2 - corner
    return CrossSection.batch_hull([_circle(corner, centre, 16) for centre in product((-x, x), (-y, y))])


def _slab(width: float, depth: float, corner: float, heights: Span) -> Manifold:
    return _along_z(_rounded(width, depth, corner), heights)


def _box(x: Span, y: Span, z: Span) -> Manifold:
    return Manifold.hull_points(list(product(x, y, z)))


def _along_z(section: CrossSection, span: Span) -> Manifold:
    return Manifold.extrude(section, abs(span[1] - span[0])).translate((0, 0, min(span)))


def _along_y(section: CrossSection, span: Span) -> Manifold:
    """Extrude a section drawn in x and z."""
    return _along_z(section, (-span[0], -span[1])).rotate((90, 0, 0))


def _along_x(section: CrossSection, span: Span) -> Manifold:
    """Extrude a section drawn in y and z."""
    return _along_z(section, span).rotate((90, 0, 90))


def _turned(outline: Outline, sides: int = SIDES) -> Manifold:
    """Revolve an outline of (radius, z) about z."""
    return Manifold.revolve(_polygon(outline), sides)


def _turned_about_y(outline: Outline, sides: int = SIDES) -> Manifold:
    return _turned(outline, sides).rotate((-90, 0, 0))


def _union(*solids: Manifold) -> Manifold:
    return Manifold.batch_boolean(list(solids), OpType.Add)
