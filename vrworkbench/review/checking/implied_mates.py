"""A scene of meshes that lists no mates may still be a mechanism, and have bearings."""

from collections.abc import Sequence

from msgspec.structs import replace

from vrworkbench.cad.mates.finding import find_mates
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.review.mechanisms.results import MotionCheck
from vrworkbench.review.planning.planner import benches
from vrworkbench.scene.guide import Plan
from vrworkbench.scene.model import Scene


def with_implied_mates(scene: Scene, meshes: Sequence[Mesh]) -> tuple[Scene, Scene]:
    """With those that `import` would find; and that again with its base fixed, for running it."""
    ignored = {part.name for part in benches(scene)}
    rows = [row for row, part in enumerate(scene.parts) if part.name not in ignored and not part.control]
    parts = [replace(part, pose=part.goal or part.pose) for part in (scene.parts[row] for row in rows)]
    if scene.mates or scene.couplings or len(parts) < 2 or not all(part.mesh for part in parts):
        return scene, scene
    base = next((part.name for part in parts if part.fixed), None)
    found = find_mates(parts, [meshes[row] for row in rows], base)
    mated = replace(
        scene,
        mates=tuple(replace(mate, accepts_overlap=False) for mate in found.mates),
        couplings=tuple(found.couplings),
        bearings=scene.bearings or tuple(found.bearings),
    )
    held = (replace(part, fixed=True) if part.name == found.base else part for part in scene.parts)
    return mated, replace(mated, parts=tuple(held))


def as_implied(motion: MotionCheck, scene: Scene, plan: Plan) -> MotionCheck:
    """Said to rest on those. Of two parts that are turned to be parted, one is a key, and no wheel."""
    lines = ["The scene lists no mates, so its joints were found as `import` finds them."] * bool(motion.runs)
    if len(scene.parts) - len(benches(scene)) == 2 and any(step.turns for step in plan.steps):
        keys = [run for run in motion.runs if run.collisions]
        lines += [
            f"{run.part} goes in by turning, so it is taken for a key that need not go round." for run in keys
        ]
        motion = replace(motion, runs=tuple(run for run in motion.runs if not run.collisions))
    return replace(motion, assumptions=(*motion.assumptions, *lines))
