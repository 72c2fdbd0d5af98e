"""Spread an assembly's parts on a bench, with room to put them together as a plan says."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from vrworkbench.cad.importing.assembly import Names
from vrworkbench.cad.importing.staging import HANDY_SIZES, lay_in_rows
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.review.planning.paths import moves_of, sampled
from vrworkbench.review.planning.workpieces import benches
from vrworkbench.scene.guide import Plan
from vrworkbench.scene.model import Mate, Part, Placement, Scene
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.vectors import vector

_GAP = 0.08  # of the assembly's size


@dataclass(frozen=True)
class Layout:
    """`boxes` are those of the parts as assembled.

    Each sub-assembly is built in the air, at the offset from its place that `sites` has for its step.
    """

    scene: Scene
    boxes: dict[str, Floats]
    sites: dict[int | None, Floats]
    ceiling: float  # nothing that lies about or is put together reaches higher


def box_round(boxes: Sequence[Floats]) -> Floats:
    corners = np.reshape(boxes, (-1, 3))
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def corners_of(box: Floats) -> Floats:
    return np.array(list(itertools.product(*box.T)))


def lay_out(scene: Scene, meshes: Sequence[Mesh], plan: Plan) -> Layout:
    """The plan must have a step. What it could not get off the fixed parts starts in its place."""
    old_benches = {part.name: part for part in benches(scene)}
    mesh_of = {part.name: mesh for part, mesh in zip(scene.parts, meshes, strict=True)}
    parts = {
        part.name: replace(part, pose=part.goal or part.pose, goal=None)
        for part in scene.parts
        if part.name not in old_benches and not part.control
    }
    boxes = {name: mesh_of[name].bounds(part.pose) for name, part in parts.items()}
    whole = box_round(list(boxes.values()))
    size = float(np.ptp(whole, axis=0).max())
    sites, busy = _sites(plan, boxes, _GAP * size)
    top = float(busy[0, 2] - (0.002 if busy[0, 2] >= whole[0, 2] else 0.03) * size)

    units = [
        *(step.parts for step in plan.steps if step.moves and not step.is_sub_assembly),
        *plan.cores().values(),
    ]
    # A unit's parts keep their places relative to the first, so it is laid out as one mesh in that frame.
    leads = [parts[unit[0]] for unit in units]
    shapes = [_as_one(unit, parts, mesh_of) for unit in units]
    laid, area = lay_in_rows(leads, shapes, busy[:, :2], top, size)
    for unit, lead, lying in zip(units, leads, laid, strict=True):
        for name in unit:
            goal = parts[name].pose
            parts[name] = replace(parts[name], pose=lying.pose @ lead.pose.inverse() @ goal, goal=goal)

    centre, edges = area.mean(axis=0), area[1] - area[0] + 0.4 * size
    thickness, names = 0.04 * float(edges.max()), Names(list(parts))
    for name in parts:
        names.give(name)
    bench = Part(
        names.give("bench"),
        box=vector([*edges, thickness]),
        pose=Pose(vector([*centre, top - thickness / 2])),
        fixed=True,
        finish="bench",
    )
    extent = max(size, float(np.ptp(area, axis=0).max()) / 2)
    scale = (
        1.0 if HANDY_SIZES[0] <= extent <= HANDY_SIZES[1] else float(f"{np.mean(HANDY_SIZES) / extent:.2g}")
    )
    kept = {*parts, *old_benches}
    spread = Scene(
        parts=(*parts.values(), bench),
        mates=tuple(
            _on_bench(mate, old_benches, bench) for mate in scene.mates if kept.issuperset(mate.parts)
        ),
        groups=scene.groups,
        hand_strength=scene.hand_strength,
        jig=scene.jig,
        assumptions=scene.assumptions,
        bearings=scene.bearings,
        couplings=tuple(each for each in scene.couplings if parts.keys() >= {*each.parts}),
        accepted=tuple(pair for pair in scene.accepted if parts.keys() >= {*pair}),
        placement=Placement(position=vector(-scale * np.array([*centre, top])), scale=scale),
        source=scene.source,
    )
    ceiling = max(busy[1, 2], *(mesh_of[name].bounds(part.pose)[1, 2] for name, part in parts.items()))
    return Layout(spread, boxes, sites, float(ceiling))


def _sites(plan: Plan, boxes: dict[str, Floats], gap: float) -> tuple[dict[int | None, Floats], Floats]:
    """Where each sub-assembly is built, in a row beside the assembly; and the box round all that work."""
    needed: dict[int | None, list[Floats]] = {None: [box_round(list(boxes.values()))]}
    for index, step in enumerate(plan.steps):
        own = box_round([boxes[name] for name in step.parts])
        stops = sampled(
            moves_of(step), corners_of(own), 0.3 * float(np.ptp(own, axis=0).max()), straight=False
        )
        needed[step.within] += [box_round([stop.apply_all(corners_of(own))]) for stop in stops]
        if step.is_sub_assembly:
            needed[index] = [own]
        if step.moves and step.moves[-1][2] < 0:  # it may have to get under the rest from in front
            rest = needed[step.within][0]
            ahead = rest[0, 1] - own[1, 1] - 0.1 * float(np.linalg.norm(own[1] - own[0]))
            needed[step.within].append(needed[step.within][-1] * (1, 0, 1) + (own + ahead) * (0, 1, 0))
    main = box_round(needed.pop(None))
    sites: dict[int | None, Floats] = {None: np.zeros(3)}
    taken, x = [main], main[1, 0] + gap
    for level, rooms in needed.items():
        room = box_round(rooms)
        sites[level] = np.array([x, main[1, 1] - room[1, 1] + room[0, 1], main[0, 2] + gap]) - room[0]
        taken.append(room + sites[level])
        x = taken[-1][1, 0] + gap
    return sites, box_round(taken)


def _as_one(unit: Sequence[str], parts: dict[str, Part], mesh_of: dict[str, Mesh]) -> Mesh:
    if len(unit) == 1:
        return mesh_of[unit[0]]
    lead_from_world = parts[unit[0]].pose.inverse()
    vertices = [(lead_from_world @ parts[name].pose).apply_all(mesh_of[name].vertices) for name in unit]
    starts = np.cumsum([0, *map(len, vertices)])
    faces = [mesh_of[name].faces + start for name, start in zip(unit, starts, strict=False)]
    return Mesh(np.concatenate(vertices), np.concatenate(faces))


def _on_bench(mate: Mate, old: dict[str, Part], bench: Part) -> Mate:
    """A mate to the old bench holds its part in the same place from the new one."""
    first, second = (
        (bench.name, bench.pose.inverse() @ old[name].pose @ frame) if name in old else (name, frame)
        for name, frame in zip(mate.parts, mate.frames, strict=True)
    )
    return replace(mate, parts=(first[0], second[0]), frames=(first[1], second[1]))
