"""Gather every kind of fault into one verdict."""

import time
from collections.abc import Sequence

from vrworkbench.cad.meshes import load_meshes
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.review.checking.implied_mates import as_implied, with_implied_mates
from vrworkbench.review.checking.phasing import Phasing
from vrworkbench.review.checking.verdict import Fault, Verdict
from vrworkbench.review.mechanisms.running import check_motion
from vrworkbench.review.planning.planner import TIME_LIMIT, search_plan
from vrworkbench.review.planning.wording import blocked_line
from vrworkbench.scene.model import Scene


def check_scene(
    scene: Scene, meshes: Sequence[Mesh] | None = None, *, time_limit: float = TIME_LIMIT, effort: float = 1.0
) -> Verdict:
    """For the scene as assembled: a part that has a goal is taken to be there."""
    meshes, deadline = meshes or load_meshes(scene.parts, scene.source), time.monotonic() + time_limit
    listed = scene.mates
    scene, held = with_implied_mates(scene, meshes)
    # The motion is mostly quick, and the search would leave it no time.
    motion = check_motion(held, meshes, 2 / 3 * time_limit, effort)
    time_limit = max(deadline - time.monotonic(), 1e-9)
    plan, faults, assumptions = search_plan(scene, meshes, time_limit=time_limit, effort=effort, forcing=True)
    motion = motion if listed else as_implied(motion, scene, plan)
    collisions = [
        Fault("motion", hit.parts, hit.point, hit.size, run.collision_text(hit), hit.poses)
        for run in motion.runs
        for hit in run.collisions
    ]
    doubts = tuple(blocked_line(plan, name) for name in plan.undecided)
    phasing = Phasing(scene, meshes)
    return Verdict(
        (*faults, *phasing.faults(), *collisions),
        tuple(plan.undecided),
        (*doubts, *motion.doubts),
        (*assumptions, *phasing.assumptions(), *motion.assumptions),
        plan,
        motion.runs,
    )
