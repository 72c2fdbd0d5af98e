"""Find an order in which the parts come out. Taking one out never blocks another, so any that can, may."""

from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

from vrworkbench.cad.meshes import load_meshes
from vrworkbench.cad.overlaps.depth import TOLERANCE
from vrworkbench.cad.overlaps.solids import bodies_of
from vrworkbench.errors import InputError
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.primitives import ball_mesh
from vrworkbench.review.budget import Budget
from vrworkbench.review.checking.verdict import Fault
from vrworkbench.review.clashes import check_tolerance
from vrworkbench.review.planning.sequencing import Sequencer
from vrworkbench.review.planning.thinning import drawn_in
from vrworkbench.review.planning.workpieces import with_implied_mates, work_rows
from vrworkbench.scene.guide import MAX_PLANNED_PARTS, Plan
from vrworkbench.scene.model import Scene

TIME_LIMIT = 600.0
MAX_TIME_LIMIT = 86_400.0
MAX_EFFORT = 1000.0
_BALL_DIVISIONS = 5


class Outcome(NamedTuple):
    plan: Plan
    faults: tuple[Fault, ...]
    assumptions: tuple[str, ...]


def check_limits(tolerance: float | None, time_limit: float, effort: float = 1.0) -> None:
    check_tolerance(tolerance)
    if not 0 < time_limit <= MAX_TIME_LIMIT:
        raise InputError(f"--time-limit is {time_limit}. Use up to {MAX_TIME_LIMIT:g} seconds.")
    if not 0 <= effort <= MAX_EFFORT:
        raise InputError(f"--effort is {effort}. Use 0 to {MAX_EFFORT:g}; the usual is 1.")


def find_plan(
    scene: Scene,
    meshes: Sequence[Mesh] | None = None,
    *,
    tolerance: float | None = None,
    time_limit: float = TIME_LIMIT,
    effort: float = 1.0,
) -> Plan:
    return search_plan(scene, meshes, tolerance=tolerance, time_limit=time_limit, effort=effort).plan


def search_plan(
    scene: Scene,
    meshes: Sequence[Mesh] | None = None,
    *,
    tolerance: float | None = None,
    time_limit: float = TIME_LIMIT,
    effort: float = 1.0,
    forcing: bool = False,
) -> Outcome:
    """For the scene as assembled: a part that has a goal is taken to be there.

    Parts with an interference are never parted, unless it is `forcing` them.
    """
    with closing(_sequencer(scene, meshes, tolerance, time_limit, effort, forcing)) as sequencer:
        return Outcome(*sequencer.plan())


def follow_order(scene: Scene, plan: Plan, meshes: Sequence[Mesh] | None = None) -> Plan:
    """Find ways for a plan's steps in the order in which they stand, or raise the reason why not."""
    with closing(_sequencer(scene, meshes, None, TIME_LIMIT, 1.0, forcing=True)) as sequencer:
        return sequencer.follow(plan)


def _sequencer(
    scene: Scene,
    meshes: Sequence[Mesh] | None,
    tolerance: float | None,
    time_limit: float,
    effort: float,
    forcing: bool,
) -> Sequencer:
    check_limits(tolerance, time_limit, effort)
    if len(scene.parts) > MAX_PLANNED_PARTS:
        raise InputError(
            f"{scene.source}: it has {len(scene.parts):,} parts, over the limit of {MAX_PLANNED_PARTS:,}. "
            "Plan a sub-assembly at a time."
        )
    meshes = meshes or load_meshes(scene.parts, scene.source)
    budget, rows = Budget(time_limit), work_rows(scene)
    if len(rows) > 2:  # two make no bearing, and have nothing to turn out of their way
        scene = with_implied_mates(scene, meshes)[0]
    parts, shapes = tuple(scene.parts[row] for row in rows), [meshes[row] for row in rows]
    # The usual facets are 0.4 % narrower than their sphere, and a search finds the way to turn them.
    balls = {
        radius: ball_mesh(radius, _BALL_DIVISIONS) for radius in {part.sphere for part in parts} if radius
    }
    shapes = [balls[part.sphere] if part.sphere else mesh for part, mesh in zip(parts, shapes, strict=True)]
    if tolerance and tolerance > TOLERANCE:
        smaller = {mesh: drawn_in(mesh, (tolerance - TOLERANCE) / 2) for mesh in dict.fromkeys(shapes)}
        shapes = [smaller[mesh] for mesh in shapes]
    bodies = bodies_of(parts, shapes, [part.goal or part.pose for part in parts])
    return Sequencer(scene.with_only(parts), bodies, budget, effort, forcing)
