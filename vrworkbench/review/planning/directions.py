"""The directions worth trying for a part: its mates' axes, and the normals and edges of its shape."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from vrworkbench.cad.overlaps.solids import Body, Form, neighbours
from vrworkbench.geometry.cylinders import FLAT, cylinders_of
from vrworkbench.geometry.surface import groups, unit
from vrworkbench.scene.model import Mate, Scene
from vrworkbench.spatial.pose import Floats
from vrworkbench.spatial.vectors import Z

_SAME = 2e-5  # radians
_MOST_NORMALS, _MOST_EDGES = 8, 5
_LEAST_SHARE = 0.015
_MOST_NEIGHBOURS = 12
_REACH = 0.05
_DOWN = -0.3
_TURNING = ("cylindrical", "hinge")
_MOST_ROUNDS, _MOST_AXES = 10, 4
_MOST_FOR_CYLINDERS = 30_000


def up_of(scene: Scene) -> Floats:
    return -unit(np.array(scene.gravity)) if any(scene.gravity) else np.array(Z)


class Ways:
    """A way is a number that stands for a direction; `way ^ 1` is its opposite."""

    def __init__(self, bodies: Sequence[Body], mates: Iterable[Mate], up: Floats) -> None:
        self.vectors: Floats = np.empty((0, 3))
        self._up = up
        self._axes = self._register(np.eye(3)[::-1])
        self._lines: dict[Form, Floats] = {}
        self._own = {body: self._of_shape(body) for body in bodies}
        self.near = dict(neighbours(bodies, _REACH))
        self._mated: dict[Body, list[int]] = defaultdict(list)
        self._sliding: dict[Body, set[int]] = defaultdict(set)
        self._mate_axes: dict[Body, list[Floats]] = defaultdict(list)
        self._rounds: dict[Form, Floats] = {}
        by_name = {body.name: body for body in bodies}
        for mate in mates:
            if all(name in by_name for name in mate.parts):
                pair = [by_name[name] for name in mate.parts]
                frame = pair[0].pose @ mate.frames[0]
                ways = self._register(np.array([frame.turn(Z)]))
                for body in pair:
                    self._mated[body] += ways
                    self._mate_axes[body] += [np.array([frame.position, frame.turn(Z)])] * (
                        mate.kind in _TURNING
                    )
                    self._sliding[body].update(ways if mate.kind != "fixed" else ())

    def _register(self, directions: Floats) -> list[int]:
        ways = []
        for direction in unit(directions):
            known = np.flatnonzero(np.abs(self.vectors - direction).max(axis=1) < _SAME)
            way = int(known[0]) if len(known) else len(self.vectors)
            if not len(known):
                self.vectors = np.vstack((self.vectors, direction, -direction))
            ways += [way, way ^ 1]
        return ways

    def _of_shape(self, body: Body) -> list[int]:
        if body.part.sphere:
            return []
        if body.form not in self._lines:
            self._lines[body.form] = lines_of(body.form)
        return self._register(self._lines[body.form] @ body.rotation.T)

    def rounds(self, body: Body) -> Floats:
        """The centres and directions of its largest bores and shafts, in the world, as (n, 2, 3)."""
        if body.form not in self._rounds:
            surface = body.form.surface
            found = (
                cylinders_of(surface)
                if len(surface.faces) < _MOST_FOR_CYLINDERS and not body.part.sphere
                else []
            )
            rows = [(each.centre, each.direction) for each in found[:_MOST_ROUNDS]]
            self._rounds[body.form] = np.array([(np.zeros(3), Z)] if body.part.sphere else rows).reshape(
                -1, 2, 3
            )
        turned: Floats = self._rounds[body.form] @ body.rotation.T
        return turned + np.array([body.position, np.zeros(3)])

    def axes(self, group: Sequence[Body]) -> list[Floats]:
        """Points and directions about which it may turn: its mates', its bores' and shafts', and its own."""
        lead = group[0]
        middle = lead.outward(lead.form.tree.outward(np.zeros(3)))
        own = (lead.pose @ lead.form.tree.mesh_from_tree).matrix()[:3, :3].T
        found: list[Floats] = []
        for line in (
            *(line for body in group for line in self._mate_axes[body]),
            *(line for body in group[:3] for line in self.rounds(body)[:3]),
            *(np.array([middle, direction]) for direction in own[::-1]),
        ):
            if len(found) < _MOST_AXES and not any(
                np.linalg.norm(np.cross([line[1] * lead.size, line[0] - point], axis), axis=1).max()
                < 1e-3 * lead.size
                for point, axis in found
            ):
                found.append(line)
        return found

    def downward(self, way: int) -> bool:
        """Such a move is allowed, but a bench would be in its way."""
        return float(self.vectors[way] @ self._up) < _DOWN

    def likely(self, group: Sequence[Body]) -> list[int]:
        """The parts' own ways and the world's axes; the handiest first."""
        mated = [way for body in group for way in self._mated[body]]
        sliding = {way for body in group for way in self._sliding[body]}
        ways = dict.fromkeys([*mated, *(way for body in group for way in self._own[body]), *self._axes])
        return sorted(
            ways,
            key=lambda way: (
                self.downward(way),
                way not in sliding,
                -round(float(self.vectors[way] @ self._up), 3),
            ),
        )

    def every(self, group: Sequence[Body]) -> list[int]:
        """With those of the parts nearby, which may form a chute or a window; the likeliest first."""
        near = dict.fromkeys(other for body in group for other in self.near[body])
        around = [*group, *sorted(near, key=lambda other: -other.size)[:_MOST_NEIGHBOURS]]
        scores: dict[int, float] = dict.fromkeys(self._axes, 0.1)
        for body in around:
            weight = 2 if body in group else 1
            for ways in (self._mated[body] if body in group else [], self._own[body]):
                for rank, way in enumerate(dict.fromkeys(ways)):
                    scores[way] = scores.get(way, 0) + weight / (2 + rank // 2)
        return sorted(scores, key=lambda way: (-round(scores[way], 6), self.downward(way)))


def lines_of(form: Form) -> Floats:
    """The directions of most of its edges, along which a bore or a groove runs, and of its flat faces."""
    surface = form.surface
    ends = surface.vertices[form.creases]
    spans = ends[:, 1] - ends[:, 0]
    planes = groups(len(surface.faces), surface.neighbours[np.abs(surface.bends) < FLAT / 10])
    faces = np.column_stack([np.bincount(planes, column * surface.areas) for column in surface.normals.T])
    # A facet of a curved face borders mostly on gentle bends, and its normal leads nowhere.
    bent = np.abs(surface.bends) >= FLAT / 10
    lengths = np.linalg.norm(np.diff(surface.vertices[surface.edges], axis=1)[:, 0], axis=1) * bent
    gentle = np.repeat(lengths * (np.abs(surface.bends) < np.radians(25)), 2)
    sides = planes[surface.neighbours].ravel()
    curved = np.bincount(sides, gentle, len(faces)) > 0.5 * np.bincount(
        sides, np.repeat(lengths, 2), len(faces)
    )
    areas = np.linalg.norm(faces, axis=1)
    flats = faces[~curved | (areas > 0.07 * areas.sum())]
    lines = [*_commonest(spans, _MOST_EDGES), *_commonest(flats, _MOST_NORMALS)]
    return np.array(lines).reshape(-1, 3)


def _commonest(vectors: Floats, most: int) -> list[Floats]:
    """The lines along which the most length lies."""
    weights, lines = np.linalg.norm(vectors, axis=1), unit(vectors)
    lines *= np.where(lines @ (0.54, 0.31, 0.78) < 0, -1, 1)[:, None]
    keys = np.round(lines * 300).astype(np.int64) @ (1, 1024, 1024**2)
    _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
    free, found = np.ones(len(lines), bool), []
    for seed in firsts[np.argsort(-np.bincount(which, weights).round(12), kind="stable")[: 2 * most]]:
        same = free & (np.abs(lines - lines[seed]).max(axis=1) < 4e-3)
        if weights[same].sum() > _LEAST_SHARE * weights.sum():
            free &= ~same
            # The median by length, since near neighbours, such as drafted edges, would pull a mean aside.
            rows = np.flatnonzero(same)
            middle = np.quantile(lines[rows], 0.5, axis=0, weights=weights[rows], method="inverted_cdf")
            found.append(unit(middle))
    return found[:most]
