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
from vrworkbench.spatial.pose import IDENTITY, Pose

Repaired = Mapping[Mesh, tuple[Mesh, Repairs]]

_WIDE = 0.5  # of a part's least section: the mouth that it could have gone in by
_LEAST_MOUTH = 1e-4  # of a surface's area
_MOST_TRIED = 8
_ALOFT = 1e-3  # what is nearer rests on the face that was lost
_DIP = 0.3  # of a cup's height


def cups(instances: Sequence[Placed], repaired: Repaired) -> Repaired:
    """As sheets, the meshes of a source that hold another of its parts."""
    doubtful = {each.mesh: each for each in instances[::-1] if may_be_cup(each.mesh, *repaired[each.mesh])}
    if not doubtful:
        return {}
    solids = [each for each in instances if len(repaired[each.mesh][0].faces)]
    placed, found = [transformed(repaired[each.mesh][0], each.matrix) for each in solids], {}
    for raw, own in doubtful.items():
        sheet, repairs = repair_as_sheet(raw)
        others = [mesh for mesh, each in zip(placed, solids, strict=True) if each is not own]
        if holds_any(transformed(sheet, own.matrix), transformed(repaired[raw][0], own.matrix), others):
            found[raw] = sheet, repairs
    return found


def may_be_cup(raw: Mesh, solid: Mesh, repairs: Repairs) -> bool:
    opened = "filled_holes" in repairs or "open_edges" in repairs
    return opened and not solid.sheet and len(bodies_of(raw)) < 2


def holds_any(sheet: Mesh, solid: Mesh, others: Sequence[Mesh]) -> bool:
    """Whether one of the others overlaps it only if its openings are taken for faults."""
    mouth = _area(fill_holes(sheet)[0]) - _area(sheet)
    if mouth < _LEAST_MOUTH * _area(sheet) or not others:
        return False
    (low, high), boxes = sheet.bounds(), np.array([each.bounds() for each in others])
    shared = (np.minimum(boxes[:, 1], high) - np.maximum(boxes[:, 0], low)).clip(0).prod(axis=1)
    rows = [row for row in np.argsort(-shared, kind="stable") if shared[row]]
    shut, opened = _body(solid), _body(sheet)
    return any(_lies_in(_body(others[row]), shut, opened, mouth) for row in rows[:_MOST_TRIED])


def is_scenes_cup(number: int, sheet: Mesh, parts: Sequence[Part], meshes: Sequence[Mesh]) -> bool:
    """Whether another part starts in it, belongs in it, or starts clear above its mouth."""
    own, others = parts[number], []
    low, high = sheet.bounds(own.pose)
    for part, mesh in zip(parts, meshes, strict=True):
        if part is own:
            continue
        poses = [own.pose.inverse() @ part.pose]
        if part.goal or own.goal:
            poses.append((own.goal or own.pose).inverse() @ (part.goal or part.pose))
        dip, above = _DIP * (high[2] - low[2]), mesh.bounds(part.pose)[0, 2] - high[2]
        if above > _ALOFT and not part.fixed:
            poses.append(own.pose.inverse() @ Pose((0.0, 0.0, -above - dip)) @ part.pose)
        others += [transformed(mesh, pose.matrix()) for pose in poses]
    return holds_any(sheet, meshes[number], others)


def _area(mesh: Mesh) -> float:
    return float(np.linalg.norm(area_vectors(mesh), axis=1).sum())


def _body(mesh: Mesh) -> Body:
    return Body(0, Part("", ""), Form(replace(mesh, rounds=None)), IDENTITY)


def _lies_in(part: Body, shut: Body, opened: Body, mouth: float) -> bool:
    if not find_overlap(part, shut) or find_overlap(part, opened):
        return False
    section = np.sort(np.ptp(part.form.tree.points, axis=0))[:2].prod()
    return bool(mouth > _WIDE * section or not shut.contains(part.form.surface.vertices).all())
