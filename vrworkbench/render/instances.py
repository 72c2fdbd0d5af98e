"""Turn a frame packet into instances, and sort them into the few batches that draw them."""

import math
from dataclasses import dataclass

import numpy as np

from vrworkbench.geometry.mesh import Indices, Mesh, Shape
from vrworkbench.geometry.picking import rotate_rows
from vrworkbench.proxies.scenery import Scenery
from vrworkbench.render import store as columns
from vrworkbench.render.frame import Frame, Singles
from vrworkbench.render.glyphs import glyph_surfaces
from vrworkbench.render.store import Batch, Store
from vrworkbench.render.surfaces import hull_surfaces, shaded
from vrworkbench.scene.model import Finish, Part
from vrworkbench.spatial.vectors import Vector

_DEFAULT_COLORS: dict[Finish, str] = {"metal": "#b4b8be", "paint": "#b4b8be", "bench": "#56606b"}
_METALLIC_AND_GLOSSY: dict[Finish, tuple[float, float]] = {"metal": (1, 1), "paint": (0, 1), "bench": (0, 0)}
_GLYPH_STYLE = (0.0, 1.0, 0.0, 0.0)
_HULL_STYLE = (0.0, 0.0, 0.0, 1.0)
_HULL_OPACITY = 0.55
_HIDDEN_GLYPH_OPACITY = 0.25


@dataclass(frozen=True, slots=True)
class Batches:
    solid: Batch
    casters: Batch  # those of `solid` that throw shadows
    see_through: Batch
    lines: Batch


class Instances:
    """`centres` and `radii` give each part's bounding sphere, in its own frame."""

    def __init__(self, scenery: Scenery, store: Store) -> None:
        self._scenery = scenery
        self._store = store
        self._glyph_surfaces = np.array([store.add(surface) for surface in glyph_surfaces()])
        self._meshes: dict[Mesh, tuple[int, list[float], float]] = {}
        self._hulls: dict[Shape, tuple[int, int]] = {}
        self._hull_surfaces = np.zeros((0, 2), dtype=np.int64)
        self._take_in_parts()

    def fill(self, frame: Frame, eye: Vector) -> Batches:
        """Upload a frame's instances. What is see-through is sorted for an eye there, in the world."""
        if len(self._rows) < len(self._scenery.parts):
            self._take_in_parts()
        parts = frame.parts()
        rows = self._rows
        rows[:, columns.POSITION], rows[:, columns.OPACITY] = parts[:, :3], parts[:, 3]
        rows[:, columns.ROTATION], rows[:, columns.HIGHLIGHT] = parts[:, 4:8], parts[:, 8:]
        solid = parts[:, 3] >= 1
        casters, benches = (ids[solid[ids]] for ids in (self._casters, self._benches))
        glyphs, glyph_surfaces = self._glyphs(frame)
        whole = glyphs[:, columns.OPACITY] >= 1
        casting = [(glyphs[whole], glyph_surfaces[whole]), self._select(casters)]
        see_through = [self._select(self._far_to_near(np.flatnonzero(~solid & (parts[:, 3] > 0)), eye))]
        lines = [self._select(casters[:0])]
        if frame.collision_shapes:
            see_through.append(self._hull_instances(0, _HULL_OPACITY, lift=0.002))
            lines.append(self._hull_instances(1, 0.9, lift=0.004))
        if len(glyphs):
            # A faint copy in front of everything shows a hand or a spring that is inside a part.
            hidden = glyphs.copy()
            hidden[:, columns.LIFT] = 0.9
            hidden[:, columns.OPACITY] *= _HIDDEN_GLYPH_OPACITY
            see_through += [(glyphs[~whole], glyph_surfaces[~whole]), (hidden, glyph_surfaces)]
        # The bench comes last of the solids, so that what the parts hide of it is never shaded.
        groups = (casting, [self._select(benches)], see_through, lines)
        first, second, third, fourth = self._store.fill(
            np.concatenate([instances for group in groups for instances, _ in group]),
            [np.concatenate([surfaces for _, surfaces in group]) for group in groups],
        )
        return Batches(Batch(0, first.count + second.count), first, third, fourth)

    def _select(self, ids: Indices) -> tuple[Singles, Indices]:
        return self._rows.take(ids, axis=0), self._surfaces[ids]

    def _far_to_near(self, ids: Indices, eye: Vector) -> Indices:
        if len(ids) < 2:
            return ids
        rows = self._rows[ids]
        offsets = rows[:, columns.POSITION] + rotate_rows(rows[:, columns.ROTATION], self.centres[ids]) - eye
        return ids[np.argsort(-(offsets**2).sum(axis=1), kind="stable")]

    def _glyphs(self, frame: Frame) -> tuple[Singles, Indices]:
        given = frame.glyphs()
        rows = np.zeros((len(given), columns.INSTANCE_WIDTH), dtype=np.float32)
        rows[:, : given.shape[1]] = given
        rows[:, columns.LIFT], rows[:, columns.STYLE] = 0, _GLYPH_STYLE
        return rows, self._glyph_surfaces[given[:, columns.LIFT].astype(np.int64)]

    def _hull_instances(self, which: int, opacity: float, lift: float) -> tuple[Singles, Indices]:
        shapes = self._scenery.shapes
        if len(self._hull_surfaces) < len(shapes):
            for shape, mesh in zip(shapes, self._scenery.meshes, strict=False):
                if shape not in self._hulls:
                    faces, edges = hull_surfaces(shape, mesh)
                    self._hulls[shape] = (self._store.add(faces), self._store.add(edges))
            self._hull_surfaces = np.array([self._hulls[shape] for shape in shapes])
        ids = np.flatnonzero(self._rows[: len(shapes), columns.OPACITY] > 0)
        if which == 0:  # a bench is only outlined: filled, it would tint the whole picture
            ids = np.setdiff1d(ids, self._benches)
        rows = self._rows[ids]
        rows[:, columns.OPACITY], rows[:, columns.LIFT], rows[:, columns.STYLE] = opacity, lift, _HULL_STYLE
        return rows, self._hull_surfaces[ids, which]

    def _take_in_parts(self) -> None:
        parts, meshes = self._scenery.parts, self._scenery.meshes
        for mesh in meshes:
            if mesh not in self._meshes:
                centre = mesh.bounds().mean(axis=0)
                radius = float(np.linalg.norm(mesh.vertices - centre, axis=1).max())
                self._meshes[mesh] = (self._store.add(shaded(mesh)), centre.tolist(), radius)
        self._surfaces: Indices = np.array([self._meshes[mesh][0] for mesh in meshes], dtype=np.int64)
        self.centres = np.array([self._meshes[mesh][1] for mesh in meshes]).reshape(-1, 3)
        self.radii = np.array([self._meshes[mesh][2] for mesh in meshes])
        self._rows: Singles = np.zeros((len(parts), columns.INSTANCE_WIDTH), dtype=np.float32)
        self._rows[:, columns.SCALE] = 1
        for row, part, mesh, radius in zip(self._rows, parts, meshes, self.radii, strict=True):
            row[columns.COLOR], row[columns.STYLE] = _color(part), _style(part, mesh, radius)
        order = np.argsort(self._surfaces, kind="stable")
        bench = np.array([part.finish == "bench" for part in parts], dtype=bool)[order]
        self._casters, self._benches = order[~bench], order[bench]


def _color(part: Part) -> list[float]:
    return [byte / 255 for byte in bytes.fromhex((part.color or _DEFAULT_COLORS[part.finish])[1:])]


def _style(part: Part, mesh: Mesh, radius: float) -> tuple[float, ...]:
    # A power of ten that gives a bench some 30 to 300 fine squares across.
    spacing = 10.0 ** math.floor(math.log10(radius / 16)) if part.finish == "bench" else 0.0
    own_colors = part.color is None and mesh.face_colors is not None
    return (*_METALLIC_AND_GLOSSY[part.finish], spacing, float(own_colors))
