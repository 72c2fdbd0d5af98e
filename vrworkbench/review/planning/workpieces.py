"""Which of a scene's parts are the work, and the joints between them if the scene lists none."""

from collections.abc import Sequence

from msgspec.structs import replace

from vrworkbench.cad.mates.finding import find_mates
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.scene.model import Part, Scene


def benches(scene: Scene) -> list[Part]:
    """The fixed parts that are finished as a bench; if there are none, one that is called so."""
    fixed = [part for part in scene.parts if part.fixed]
    return [part for part in fixed if part.is_furniture] or [
        part for part in fixed if part.name.lower() == "bench"
    ]


def work_rows(scene: Scene) -> list[int]:
    ignored = {part.name for part in benches(scene)}
    return [row for row, part in enumerate(scene.parts) if part.name not in ignored and not part.control]


def with_implied_mates(scene: Scene, meshes: Sequence[Mesh]) -> tuple[Scene, Scene]:
    """With those that `import` would find; and that again with its base fixed, for running it."""
    rows = work_rows(scene)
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
