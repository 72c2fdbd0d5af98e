"""Turn instances into a scene's parts: rigid poses, repaired meshes that twins share, and unique names."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from vrworkbench.cad import mesh_files
from vrworkbench.cad.cups import cups
from vrworkbench.cad.importing.sources import Source
from vrworkbench.cad.importing.twins import Twins
from vrworkbench.cad.progress import counted
from vrworkbench.cad.readers import limits
from vrworkbench.cad.readers.folder import digest
from vrworkbench.cad.readers.model import Compound, Placed, bodies_of, compound, transformed
from vrworkbench.cad.readers.patches import separate_bodies
from vrworkbench.cad.repair.solids import Repairs, repair
from vrworkbench.cad.sizes import LARGEST_PLAUSIBLE, SMALLEST_PLAUSIBLE, likely_unit, metric
from vrworkbench.errors import LOG, InputError, warn
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.scene.model import Group, Part
from vrworkbench.scene.part_reading import MAX_DISTANCE, MIN_SIZE
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.units import METRES_PER_UNIT

_MAX_NAME = 120
_RIGID = 2e-5  # files round their matrices by about this much


@dataclass(frozen=True)
class Assembly:
    parts: list[Part]
    meshes: list[Mesh]  # of each part
    repairs: list[Repairs]
    groups: list[Group]
    bounds: Floats  # of each part
    bodies: list[list[str]]  # the names of each part's, where its file gives several


class Names:
    """Gives out each name once; repeats become "bolt (2)"."""

    def __init__(self, wanted: list[str]) -> None:
        self._reserved = set(wanted)
        self._given: Counter[str] = Counter()

    def give(self, name: str) -> str:
        while True:
            self._given[name] += 1
            numbered = f"{name} ({self._given[name]})"
            if self._given[name] == 1:
                return name
            if numbered not in self._reserved:
                return numbered


def build_assembly(source: Source, place: Path, output: Path, *, split: bool) -> Assembly:
    given = split_bodies(source.instances, place) if split else source.instances
    raws = list(dict.fromkeys(instance.mesh for instance in given))
    repaired = {raw: repair(raw) for raw in counted(raws, "Repairing", "meshes")}
    repaired |= cups(given, repaired)
    twins = Twins()
    sizes = Counter(number for instance in given for number, _ in instance.groups)
    shaped: dict[tuple[Mesh, bytes], tuple[Mesh, Floats, str | None]] = {}
    rows: list[tuple[Placed, Mesh, Pose, str | None, Repairs]] = []
    sizeless = []
    for instance in given:
        name = _clean(instance.name) or _borrowed_name(instance, sizes)
        rigid, stretch = _rigid_and_stretch(instance.matrix)
        piece, repairs = repaired[instance.mesh]
        if not len(piece.faces) or stretch is None:
            sizeless.append(name)
            continue
        key = (piece, stretch.tobytes())
        if key not in shaped:
            plain, color = _one_color(transformed(piece, stretch))
            shaped[key] = (*twins.original(plain), color)
        mesh, offset, color = shaped[key]
        rows.append((replace(instance, name=name), mesh, Pose.from_matrix(rigid @ offset), color, repairs))
    if sizeless:
        more = f" So are {len(sizeless) - 1:,} more." if len(sizeless) > 1 else ""
        warn(f'{place}: part "{sizeless[0]}" has no size, and is left out.{more}')
    if not rows:
        raise InputError(f"{place}: none of its parts has any size. Export it again.")
    instances, meshes, poses, colors, repairs_made = map(list, zip(*rows, strict=True))
    bounds = np.array([mesh.bounds(pose) for mesh, pose in zip(meshes, poses, strict=True)])
    _check_size(place, bounds, poses, instances, source.metres)
    names = Names([instance.name for instance in instances])
    groups, parents = _groups(instances)
    files: dict[Mesh, str] = {}
    parts = []
    for instance, mesh, pose, color, parent in zip(instances, meshes, poses, colors, parents, strict=True):
        if mesh not in files:
            stem = re.sub(r"[^A-Za-z0-9]+", "-", instance.name).strip("-")[:40] or "part"
            files[mesh] = str(
                output.absolute() / mesh_files.FOLDER / f"{stem}-{digest(mesh_files.encode(mesh))[:10]}.ply"
            )
        parts.append(Part(names.give(instance.name), files[mesh], pose=pose, color=color, parent=parent))
    bodies = [_body_names(instance) for instance in instances]
    if several := [part.name for part, own in zip(parts, bodies, strict=True) if own]:
        more = f" and {len(several) - 1:,} more" if len(several) > 1 else ""
        LOG.info('Several bodies move as one in "%s"%s. --split makes a part of each.', several[0], more)
    return Assembly(parts, meshes, repairs_made, groups, bounds, bodies)


def _body_names(instance: Placed) -> list[str]:
    wanted = [_clean(body.name) or instance.name for body in bodies_of(instance.mesh)]
    return list(map(Names(wanted).give, wanted)) if len(wanted) > 1 else []


def split_bodies(instances: list[Placed], place: Path) -> list[Placed]:
    """An instance for each body: those that the file tells apart, or else those that do not touch."""
    pieces: dict[Mesh, list[tuple[str, Mesh]]] = {}
    for mesh in {instance.mesh for instance in instances}:
        if isinstance(mesh, Compound):
            pieces[mesh] = [(body.name, compound([body])) for body in mesh.bodies]
        else:
            pieces[mesh] = [("", piece) for piece in separate_bodies(mesh)]
    limits.check_count(place, sum(len(pieces[each.mesh]) for each in instances), limits.MAX_PARTS, "parts")
    result = []
    for row, instance in enumerate(instances):
        own, groups = pieces[instance.mesh], instance.groups
        if len(own) < 2:
            result.append(instance)
            continue
        if isinstance(instance.mesh, Compound):
            groups = (*groups, (-1 - row, instance.name))
        result += [Placed(name or instance.name, mesh, instance.matrix, groups) for name, mesh in own]
    return result


def _clean(name: str) -> str:
    return " ".join("".join(letter if letter.isprintable() else " " for letter in name).split())[
        :_MAX_NAME
    ].strip()


def _borrowed_name(instance: Placed, sizes: Counter[int]) -> str:
    """A nameless body is called after the node that it is in, unless that is the whole assembly."""
    whole = max(sizes.values(), default=0)
    names = (_clean(name) for number, name in reversed(instance.groups) if sizes[number] < whole)
    return next(filter(None, names), "part")


def _rigid_and_stretch(matrix: Floats) -> tuple[Floats, Floats | None]:
    """Two matrices whose product is the given one. The second holds any scale, shear or mirror."""
    mirror = np.diag([np.sign(np.linalg.det(matrix[:3, :3] / (np.abs(matrix[:3, :3]).max() or 1))), 1, 1])
    left, scales, right = np.linalg.svd(matrix[:3, :3] @ mirror)
    if scales[2] <= 1e-9 * scales[0]:
        return matrix, None
    rigid, stretch = np.eye(4), np.eye(4)
    rigid[:3] = np.column_stack((left @ right, matrix[:3, 3]))
    scale = float(scales.mean())
    if abs(float(f"{scale:.3g}") / scale - 1) < _RIGID:
        scale = float(f"{scale:.3g}")
    shape = np.eye(3) if np.ptp(scales) < _RIGID * scale else (right.T * scales / scale @ right).round(7)
    stretch[:3, :3] = float(f"{scale:.7g}") * shape @ mirror + 0.0
    return rigid, stretch


def _one_color(mesh: Mesh) -> tuple[Mesh, str | None]:
    """A mesh of one colour hands it to the part, where the user can change it and twins may differ."""
    if mesh.face_colors is None or (mesh.face_colors != mesh.face_colors[0]).any():
        return mesh, None
    return replace(mesh, face_colors=None), "#" + mesh.face_colors[0].tobytes().hex()


def _check_size(
    place: Path, bounds: Floats, poses: list[Pose], instances: list[Placed], metres: float
) -> None:
    size = float(np.ptp(bounds.reshape(-1, 3), axis=0).max())
    unit = likely_unit(size / metres)
    likely = size / metres * METRES_PER_UNIT[unit]
    cure = f"Its unit is likely {unit}, which makes it {metric(likely)}: import it with --unit {unit}."
    if not SMALLEST_PLAUSIBLE <= likely <= 100 * LARGEST_PLAUSIBLE:
        widest = instances[int(np.ptp(bounds, axis=1).max(axis=1).argmax())].name
        cure = f'No unit explains that; the nearest is --unit {unit}. Check its largest part, "{widest}".'
    if not 10 * MIN_SIZE <= size <= MAX_DISTANCE / 2:
        raise InputError(
            f"{place}: the assembly is {metric(size)} across, outside the limits of "
            f"{metric(10 * MIN_SIZE)} to {metric(MAX_DISTANCE / 2)}. {cure}"
        )
    distance = np.linalg.norm([*bounds.reshape(-1, 3), *(pose.position for pose in poses)], axis=1).max()
    if distance > MAX_DISTANCE * 0.8:
        raise InputError(
            f"{place}: the assembly reaches {metric(distance)} from its origin, past the limit of "
            f"{metric(MAX_DISTANCE * 0.8)}. Export it about a nearer origin, "
            f"or give the right --unit (likely {unit})."
        )
    if not (SMALLEST_PLAUSIBLE <= size <= LARGEST_PLAUSIBLE or np.isclose(likely, size)):
        warn(f"{place}: the assembly is {metric(size)} across, which is implausible. {cure}")


def _groups(instances: list[Placed]) -> tuple[list[Group], list[str | None]]:
    """The sub-assemblies, and each part's parent. A nameless node that only wraps another is left out."""
    contents: dict[int, set[int]] = {}
    for row, instance in enumerate(instances):
        path = [number for number, _ in instance.groups]
        for outer, inner in zip(path, [*path[1:], -1 - row - limits.MAX_PARTS], strict=False):
            contents.setdefault(outer, set()).add(inner)
    sizes = Counter(number for instance in instances for number, _ in instance.groups)
    names = Names([_clean(name) for instance in instances for _, name in instance.groups])
    groups: dict[int, Group] = {}
    parents: list[str | None] = []
    for instance in instances:
        parent = None
        for depth, (number, given) in enumerate(instance.groups):
            name = _clean(given)
            wraps = len(contents[number]) == 1 or sizes[number] == len(instances)
            if wraps and (not name or depth == 0 or name == instance.name):
                continue
            if number not in groups:
                groups[number] = Group(names.give(name or "assembly"), parent)
            parent = groups[number].name
        parents.append(parent)
    return list(groups.values()), parents
