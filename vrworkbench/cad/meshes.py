"""The visible mesh of each part of a scene."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vrworkbench.cad import mesh_files
from vrworkbench.cad.readers.folder import Folder, digest, fingerprint
from vrworkbench.cad.readers.model import Z_UP_FROM_Y_UP, as_one, flatten
from vrworkbench.cad.readers.native import one_process
from vrworkbench.cad.sizes import likely_unit, metric
from vrworkbench.errors import InputError, warn
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.primitives import ball_mesh, box_mesh
from vrworkbench.scene.model import Part
from vrworkbench.scene.part_reading import MAX_DISTANCE, MIN_SIZE
from vrworkbench.spatial.units import METRES_PER_UNIT

_SUSPICIOUS_SIZE = 15.0  # metres, for one part whose unit is left to the default


class _Loaded(NamedTuple):
    solid: Mesh
    sheet: Mesh | None = None  # with the openings that were filled


def load_meshes(parts: Sequence[Part], source: str) -> list[Mesh]:
    """A mesh for each part; identical parts share one. `source` names the scene file in errors."""
    loaded: dict[object, _Loaded] = {}
    with one_process():
        for part in parts:
            if part.shape_key not in loaded:
                place = f'{source}: part "{part.name}"'
                try:
                    loaded[part.shape_key] = _load(part, place)
                except InputError as error:
                    raise InputError(f"{place}: {error}") from error
    solids, cups = [loaded[part.shape_key].solid for part in parts], dict[Mesh, Mesh]()
    for number, part in enumerate(parts):
        if (sheet := loaded[part.shape_key].sheet) and solids[number] not in cups and len(parts) > 1:
            from vrworkbench.cad.cups import is_scenes_cup  # only here, since it is slow to import

            cups |= {solids[number]: sheet} if is_scenes_cup(number, sheet, parts, solids) else {}
    return [cups.get(solid, solid) for solid in solids]


def _load(part: Part, place: str) -> _Loaded:
    if part.box:
        return _Loaded(box_mesh(part.box))
    if part.sphere:
        return _Loaded(ball_mesh(part.sphere))
    path = Path(part.mesh or "")
    data = Folder(path.parent).read(path)
    mesh, sheet, stated = mesh_files.decode(data), None, None
    imported = mesh is not None
    if mesh is None:
        (mesh, sheet), stated = _from_any_format(path, data)
    metres = stated if stated and part.unit == "m" else METRES_PER_UNIT[part.unit]
    size = float(np.ptp(mesh.vertices, axis=0).max())
    cure = f'If its numbers are in {likely_unit(size)}, give the part unit = "{likely_unit(size)}".'
    if not (MIN_SIZE <= size * metres <= MAX_DISTANCE or (imported and size)):
        raise InputError(
            f"{path}: it is {metric(size * metres)} across, outside the limits of {metric(MIN_SIZE)} to "
            f"{metric(MAX_DISTANCE)}. {cure}"
        )
    if metres == 1 and size > _SUSPICIOUS_SIZE and not imported:
        warn(f"{place}: {path.name} is {metric(size)} across. {cure}")
    return _Loaded(mesh.scaled(metres), sheet and sheet.scaled(metres))


def _from_any_format(path: Path, data: bytes) -> tuple[_Loaded, float | None]:
    """All the file's instances as one repaired mesh in its own numbers, and any unit that it states."""
    folder, key = Folder(path.parent), digest(path.suffix.lower().encode(), data)
    notes, _, stored = mesh_files.MESHES.get(key).partition(b"\n")
    with suppress(ValueError, TypeError, AttributeError):
        metres, beside, warnings, length = json.loads(notes)
        mesh, sheet = map(mesh_files.decode, (stored[:length], stored[length:]))
        if mesh and all(fingerprint(folder.root / name) == mark for name, mark in beside.items()):
            for warning in warnings:
                warn(f"{path}: {warning}")
            return _Loaded(mesh, sheet), metres
    # Imported here, since a scene that is in the cache opens sooner without them.
    from vrworkbench.cad.cups import may_be_cup
    from vrworkbench.cad.readers.formats import read_model
    from vrworkbench.cad.repair.solids import repair, repair_as_sheet

    model = read_model(path, folder, data)
    upright = Z_UP_FROM_Y_UP if model.up == "y" else np.eye(4)
    warnings = folder.give_notes(path)
    raw = as_one(flatten(model.root, path), upright)
    mesh, repairs = repair(raw)
    if not len(mesh.faces):
        raise InputError(f"{path}: all its triangles have no size. Export it again.")
    beside = {str(file.relative_to(folder.root)): fingerprint(file) for file in folder.referred}
    sheet = repair_as_sheet(raw)[0] if may_be_cup(raw, mesh, repairs) else None
    stored = mesh_files.encode(mesh)
    notes = json.dumps([model.metres, beside, warnings, len(stored)]).encode()
    mesh_files.MESHES.put(key, notes + b"\n" + stored + (mesh_files.encode(sheet) if sheet else b""))
    return _Loaded(mesh, sheet), model.metres
