"""Show that a part is too large for every opening of the one round it.

In a roomy housing a search in six freedoms never runs out of places. But to get out, any one point of the
part must cross some opening's plane, and the part's section through that point must then fit the opening.
So each opening that no section fits is shut, and a ball round that point is tried on what is left.

A hoop can poke any one point through, but to get out it must at some time have a whole diameter there.
"""

import math
from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np
import shapely
from manifold3d import CrossSection, Manifold, OpType
from scipy import ndimage
from scipy.spatial.transform import Rotation

from vrworkbench.cad.fasteners.sections import round_axes
from vrworkbench.cad.overlaps.solids import Body, Form, solid_of
from vrworkbench.geometry.booleans import mesh_of
from vrworkbench.geometry.mesh import Indices
from vrworkbench.geometry.surface import across, crosses, unit
from vrworkbench.review.budget import SECOND, Budget
from vrworkbench.review.planning.cavities import is_sealed
from vrworkbench.review.planning.directions import lines_of
from vrworkbench.review.planning.flexible import surface_points
from vrworkbench.review.planning.openings import Opening, grown
from vrworkbench.spatial.pose import Floats

_CELLS = 600_000
_THIN = 0.55  # of the least ball, in a part that has no room for that: it takes six times the cells
_BALL = 2.1  # cells in its radius: a smaller one could slip between them, through a thin wall
_MARGIN = 0.015  # of a section's width, for the planes and the angles that lie between those tried
_PLANES, _WALLS, _STEEPEST = 900, 3, 0.2
_CENTRES, _FEW_PLANES, _WIDER = 300, 20, 1.05
_BEST, _AROUND, _ZOOMS = 6, 40, (0.05, 0.015)  # more planes near the best, so many radians off
_OPENING_WORK = SECOND // 5
_MOST_OPENINGS = 200
_EVEN = 0.9  # of a ball's radius, all the way round a hoop
_ANGLES = np.radians(np.arange(180))
_WAYS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])
_SPOKES = np.concatenate((_WAYS.T[::6], -_WAYS.T[::6]))


def caging(body: Body, host: Body, openings: list[Opening], slack: float, budget: Budget) -> float:
    """The size of the cells on which it was shown never to leave `host`, or 0. They may sink `slack` deep."""
    tree, form = host.form.tree, body.form
    low, high = tree.points.min(axis=0), tree.points.max(axis=0)
    middle = tree.inward(host.inward(body.box.mean(axis=0, keepdims=True)))[0]
    if not (form.is_clean and body.size < host.size and ((low < middle) & (middle < high)).all()):
        return 0.0
    least = _BALL * float(np.prod(high - low) / _CELLS) ** (1 / 3)
    for centres, radius in _balls(form, least, slack) if 0 < len(openings) <= _MOST_OPENINGS else ():
        budget.spend(SECOND)
        start = host.inward(body.outward(centres))
        hoop = math.dist(centres[0], centres[len(centres) // 2]) + 2 * (radius - slack)
        # What is too thin for a grid needs every opening shut, however small.
        rooms = (_Rooms if radius >= _THIN * least + slack else _Cavity)(
            host.form, start, radius - slack, openings
        )
        # The largest are the likeliest to let it out, which ends the matter.
        doubtful = [
            n for n, each in enumerate(openings) if each.outline.area > math.pi * (radius - slack) ** 2
        ]
        doubtful.sort(key=lambda number: -openings[number].outline.area)
        sections, confined = _Sections(form, centres[0]), rooms.confine()
        while confined and doubtful:
            budget.spend(_OPENING_WORK)
            opening = openings[number := doubtful.pop(0)]
            width = 2 * shapely.minimum_bounding_radius(opening.outline)
            if (width > hoop) if len(centres) > 1 else sections.fit(opening, slack):
                del rooms.shut[number]
                confined = rooms.confine()
        if confined:
            return rooms.cell
    return 0.0


def _balls(form: Form, least: float, slack: float) -> Iterator[tuple[Floats, float]]:
    """Within it, and of the `least` radius if it has room: one near its middle, and the largest.

    Then one of any size where its sections are widest, as in a screw's head. Each is a row of one centre;
    but a hoop has a circle of them, which comes first.
    """
    points, normals = surface_points(form.surface, 1500)
    depths = form.cast(points - 1e-5 * form.size * normals, -normals).distance
    points, normals, depths = (each[np.isfinite(depths)] for each in (points, normals, depths))
    reaches = (depths[:, None] / 2, 1.05 * (least + slack), 1.05 * (_THIN * least + slack))
    centres = np.concatenate([points - reach * normals for reach in reaches])
    radii = np.where(form.contains(centres), form.nearest(centres)[0], 0.0)
    *roomy, any_size = (np.flatnonzero(radii >= each + slack) for each in (least, _THIN * least, slack))
    if not len(rows := next(filter(len, roomy), any_size)):
        return
    yield from _hoops(form, centres[rows], radii[rows])
    off = np.linalg.norm(centres[rows] - points.mean(axis=0), axis=1)
    chosen = dict.fromkeys((rows[off.argmin()], rows[(radii[rows] - 0.01 * off).argmax()]))
    yield from ((centres[[row]], float(radii[row])) for row in chosen)
    rows = np.append(list(chosen), any_size[:: len(any_size) // _CENTRES + 1])
    widths = _least_widths(form, centres[rows])
    if widths.max() > _WIDER * widths[: len(chosen)].max():
        row = max(rows[widths > 0.98 * widths.max()], key=radii.__getitem__)
        yield centres[[row]], float(radii[row])


def _hoops(form: Form, centres: Floats, radii: Floats) -> Iterator[tuple[Floats, float]]:
    """Of these balls, the one that reaches furthest from the axis of its hole, if it can go right round."""
    for frame in list(round_axes(form.surface))[:1]:
        point, axis = frame[:3, 3], frame[:3, 2]
        if np.isinf(form.cast(np.tile(point, (2, 1)), np.array([axis, -axis])).distance).all():
            row = (np.linalg.norm(crosses(centres - point, axis), axis=1) + 1.01 * radii).argmax()
            turns = Rotation.from_rotvec(np.outer(2 * _ANGLES, axis))
            circle = point + turns.apply(centres[row] - point)
            if form.contains(circle).all() and (radius := form.nearest(circle)[0].min()) > _EVEN * radii[row]:
                yield circle, float(radius)


def _least_widths(form: Form, centres: Floats) -> Floats:
    """Roughly, of the slices through each point: the longest chord of the one in which that is shortest."""
    planes = np.concatenate((lines_of(form), _half_sphere(_FEW_PLANES)))
    ways = np.concatenate([_SPOKES[::5] @ across(normal) for normal in planes])
    found = form.cast(np.repeat(centres, len(ways), axis=0), np.tile(ways, (len(centres), 1))).distance
    chords = np.nan_to_num(found, posinf=0.0).reshape(len(centres), len(planes), 2, -1).sum(axis=2)
    return np.asarray(chords.max(axis=2).min(axis=1))


def _half_sphere(count: int) -> Floats:
    heights, turns = (np.arange(count) + 0.5) / count, np.arange(count) * math.pi * (3 - 5**0.5)
    return np.column_stack((*(np.sqrt(1 - heights**2) * (np.cos(turns), np.sin(turns))), heights))


class _Sections:
    """Slices through one point of a part, as far as rays from it see them."""

    def __init__(self, form: Form, centre: Floats) -> None:
        self._form, self._centre = form, centre
        self._normals = np.concatenate((lines_of(form), _half_sphere(_PLANES)))
        self._thinnest = form.tree.mesh_from_tree.matrix()[:3, np.ptp(form.tree.points, axis=0).argmin()]
        self._crossings = cache(lambda rise: self._cast(self._normals, rise))

    def fit(self, opening: Opening, slack: float) -> bool:
        room = np.ptp(np.array(opening.outline.exterior.coords) @ _WAYS, axis=0) + 2 * slack
        wall, depth = (opening.wall - 2 * slack, opening.pore + 2 * slack), max(opening.depth - slack, 0.0)
        if _excess(_reaches(self._crossings(0.0), *wall), room).min() > room.max() / 2:
            return False
        # Rays that rise and fall also see what lies beside the plane, as teeth do beside a gap.
        rise = min(math.floor(200 * depth / self._form.size) / 100, _STEEPEST)
        rises = (0.0, rise, -rise) if rise else (0.0,)

        def excess_of(crossings: Iterable[Floats]) -> Floats:
            ends = (
                np.minimum(_reaches(each, *wall) * math.cos(own), depth / math.tan(rise) if own else math.inf)
                for each, own in zip(crossings, rises, strict=True)
            )
            return _excess(np.max(list(ends), axis=0), room)

        normals, excess = self._normals, excess_of(map(self._crossings, rises))
        random = np.random.default_rng(0)
        for zoom in _ZOOMS if excess.min() > 0 else ():
            best = np.repeat(normals[np.argsort(excess)[:_BEST]], _AROUND, axis=0)
            more = unit(best + random.normal(0, zoom, best.shape))
            normals = np.concatenate((normals, more))
            excess = np.append(excess, excess_of(self._cast(more, own) for own in rises))
        return bool(excess.min() <= 0)

    def _axes(self, normal: Floats) -> Floats:
        """The first lies in the part's main plane, where other rays would soon leave a thin plate."""
        along = crosses(normal, self._thinnest)
        return (
            np.array([unit(along), crosses(normal, unit(along))]) if along @ along > 1e-6 else across(normal)
        )

    def _cast(self, normals: Floats, rise: float) -> Floats:
        """For each plane and spoke, the distances at which it leaves the part and enters it, by turns."""
        ways = np.concatenate(
            [math.cos(rise) * _SPOKES @ self._axes(n) + math.sin(rise) * n for n in normals]
        )
        step, found = 1e-6 * self._form.size, np.full((len(ways), 2 * _WALLS - 1), math.inf)
        gone, going = np.zeros(len(ways)), np.arange(len(ways))
        for number in range(found.shape[1]):
            hits = self._form.cast(self._centre + gone[going, None] * ways[going], ways[going])
            kept = np.isfinite(hits.distance) & (hits.leaving == (number % 2 == 0))
            going = going[kept]
            found[going, number] = gone[going] = gone[going] + hits.distance[kept] + step
        return found.reshape(len(normals), len(_SPOKES), -1)


def _reaches(crossings: Floats, wall: float, pore: float) -> Floats:
    """The wall cannot lie in a gap that is narrower than itself, so what is beyond is in the opening too."""
    reaches, joined = np.nan_to_num(crossings[..., 0], posinf=0.0), np.isfinite(crossings[..., 0])
    for number in range(2, crossings.shape[2], 2):
        joined &= np.isfinite(crossings[..., number]) & (crossings[..., number - 1] < reaches + wall)
        joined &= crossings[..., number] > crossings[..., number - 1] + pore
        reaches = np.where(joined, crossings[..., number], reaches)
    return reaches


def _excess(reaches: Floats, room: Floats) -> Floats:
    """At least by how much each section is too wide, however it is turned. `room` is the width each way."""
    widths = np.ptp(reaches[..., None] * (_SPOKES @ _WAYS), axis=1)
    widths -= _MARGIN * widths.max(axis=1, keepdims=True)
    excess: Floats = np.maximum(widths.max(axis=1) - room.max(), widths.min(axis=1) - room.min())
    turned = np.array([np.roll(each, turn) for each in (room, room[::-1]) for turn in range(len(room))])
    for row in np.flatnonzero(excess <= 0):
        excess[row] = (widths[row] - turned).max(axis=1).min()
        if excess[row] <= 0:
            break
    return excess


class _Rooms:
    """Where a ball could be, on a grid. A cell is closed only if no ball within it is clear of the walls."""

    def __init__(self, form: Form, start: Floats, radius: float, openings: list[Opening]) -> None:
        tree = form.tree
        low, size = tree.points.min(axis=0), np.ptp(tree.points, axis=0)
        self.cell = cell = min(radius / _BALL, 2 * float(np.prod(size) / _CELLS) ** (1 / 3))
        corner, rim = math.sqrt(3) / 2 * cell, radius + 2 * cell
        shape = np.ceil((size + 2 * rim) / cell).astype(int)
        centres = tree.outward(low - rim + (np.indices(shape).reshape(3, -1).T + 0.5) * cell)
        self._free = (tree.nearest(centres, radius - corner)[1] < 0).reshape(shape)
        self._start = tuple(((tree.inward(start) - low + rim) / cell).astype(int).clip(0, shape - 1).T)
        self.shut: dict[int, Indices] = {}  # by opening, the cells that lie across it
        for number, opening in enumerate(openings):
            rows = np.flatnonzero(np.abs(centres @ opening.axes[2] - opening.level) <= corner)
            self.shut[number] = rows[shapely.contains_xy(opening.outline, centres[rows] @ opening.axes[:2].T)]

    def confine(self) -> bool:
        free = self._free.copy()
        for rows in self.shut.values():
            free.flat[rows] = False
        rooms = ndimage.label(free)[0]
        return not np.isin(rooms[self._start], (0, rooms[0, 0, 0])).any()


class _Cavity:
    """The same for a point, with lids that shut the openings tight."""

    def __init__(self, form: Form, start: Floats, radius: float, openings: list[Opening]) -> None:
        self.cell, self._start, self._solid = radius, start, solid_of(form)
        self.shut = {number: _lid(opening, radius / 4) for number, opening in enumerate(openings)}

    def confine(self) -> bool:
        if self._solid is None:
            return False
        shut = Manifold.batch_boolean([self._solid, *self.shut.values()], OpType.Add)
        return is_sealed(Form(mesh_of(shut)), self._start)


def _lid(opening: Opening, rim: float) -> Manifold:
    outline = grown(opening.outline, min(rim, opening.wall / 2), "mitre").exterior
    # In micrometres, since sections are rounded to a fixed grid.
    section = CrossSection([1e6 * np.array((outline if outline.is_ccw else outline.reverse()).coords)[:-1]])
    lid = section.extrude(1e6 * rim).scale((1e-6,) * 3).translate((0.0, 0.0, opening.level - rim / 2))
    return lid.transform(np.column_stack((opening.axes.T, np.zeros(3))))
