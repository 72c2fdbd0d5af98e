"""Tell a cup that is drawn as one surface from a solid that has lost a face, by what lies in it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from vrworkbench.cad.overlaps.depth import find_overlap
from vrworkbench.cad.overlaps.solids import Body, Form
from vrworkbench.cad.readers.model import Placed, bodies_of, transformed
from vrworkbench.cad.repair.holes import fill_holes
from vrworkbench.cad.repair.solids import Repairs, repair_as_sheet
from vrworkbench.cad.repair.topology import area_vectors
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.scene.model import Part
from vrworkbench.spatial.pose import IDENTITY

Repaired = Mapping[Mesh, tuple[Mesh, Repairs]]

_WIDE = 0.5  # of a part's least section: the mouth that it could have gone in by
_LEAST_MOUTH = 1e-4  # of a surface's area
_MOST_TRIED = 8


def cups(instances: Sequence[Placed], repaired: Repaired) -> Repaired:
    """As sheets, the meshes that another part overlaps only if their openings are taken for faults."""
    doubtful = {
        each.mesh: each
        for each in instances[::-1]
        if {"filled_holes", "open_edges"} & repaired[each.mesh][1].keys()
        and not repaired[each.mesh][0].sheet
        and len(bodies_of(each.mesh)) < 2
    }
    if not doubtful:
        return {}
    solids = [each for each in instances if len(repaired[each.mesh][0].faces)]
    placed = [transformed(repaired[each.mesh][0], each.matrix) for each in solids]
    boxes, found = np.array([each.bounds() for each in placed]), {}
    for raw, own in doubtful.items():
        sheet, repairs = repair_as_sheet(raw)
        there = transformed(sheet, own.matrix)
        mouth = _area(fill_holes(there)[0]) - _area(there)
        if mouth < _LEAST_MOUTH * _area(there):
            continue
        low, high = there.bounds()
        shared = (np.minimum(boxes[:, 1], high) - np.maximum(boxes[:, 0], low)).clip(0).prod(axis=1)
        rows = [row for row in np.argsort(-shared, kind="stable") if shared[row] and solids[row] is not own]
        shut, opened = _body(transformed(repaired[raw][0], own.matrix)), _body(there)
        if any(_lies_in(_body(placed[row]), shut, opened, mouth) for row in rows[:_MOST_TRIED]):
            found[raw] = sheet, repairs
    return found


def _area(mesh: Mesh) -> float:
    return float(np.linalg.norm(area_vectors(mesh), axis=1).sum())


def _body(mesh: Mesh) -> Body:
    return Body(0, Part("", ""), Form(replace(mesh, rounds=None)), IDENTITY)


def _lies_in(part: Body, shut: Body, opened: Body, mouth: float) -> bool:
    if not find_overlap(part, shut) or find_overlap(part, opened):
        return False
    section = np.sort(np.ptp(part.form.tree.points, axis=0))[:2].prod()
    return bool(mouth > _WIDE * section or not shut.contains(part.form.surface.vertices).all())
