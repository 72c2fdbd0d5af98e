"""Gather every kind of fault into one verdict."""

import time
from collections.abc import Sequence

from msgspec.structs import replace

from vrworkbench.cad.meshes import load_meshes
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.review.checking.phasing import Phasing
from vrworkbench.review.checking.verdict import Fault, Verdict
from vrworkbench.review.mechanisms.results import MotionCheck
from vrworkbench.review.mechanisms.running import check_motion
from vrworkbench.review.planning.planner import TIME_LIMIT, search_plan
from vrworkbench.review.planning.wording import blocked_line
from vrworkbench.review.planning.workpieces import with_implied_mates, work_rows
from vrworkbench.scene.guide import Plan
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
    motion = motion if listed else _as_implied(motion, scene, plan)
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


def _as_implied(motion: MotionCheck, scene: Scene, plan: Plan) -> MotionCheck:
    """Of two parts that are turned to be parted, one is a key, and no wheel."""
    lines = ["The scene lists no mates, so its joints were found as `import` finds them."] * bool(motion.runs)
    if len(work_rows(scene)) == 2 and any(step.turns for step in plan.steps):
        keys = [run for run in motion.runs if run.collisions]
        lines += [
            f"{run.part} goes in by turning, so it is taken for a key that need not go round." for run in keys
        ]
        motion = replace(motion, runs=tuple(run for run in motion.runs if not run.collisions))
    return replace(motion, assumptions=(*motion.assumptions, *lines))
