"""Find what repeats along a straight line: modelled threads, worms and racks."""

import math
from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np

from vrworkbench.geometry.cylinders import find_cylinders
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.rows import Row, even_row
from vrworkbench.geometry.surface import across, crosses, groups, surface_of
from vrworkbench.geometry.teeth import Facets, ToothedRing
from vrworkbench.spatial.pose import Floats

_LEAST_TURNS = 3
_LEAST_FACES = 60
_LEAST_WINDING, _SMOOTH = 400, 0.6  # faces, and the radians between them
_SEEDS = 12
_ANGLES = 24  # tells up to eleven starts
_RADII = 24


def rows_along(corners: Floats, lines: Floats, least: int) -> list[Row | None]:
    """For lines parallel to z through these x and y, the teeth that each runs through."""
    flat = corners[..., 0] + 1j * corners[..., 1]
    x, y = np.ascontiguousarray(corners[..., 0].T), np.ascontiguousarray(corners[..., 1].T)
    met = (x.min(axis=0) <= lines[:, :1]) & (x.max(axis=0) >= lines[:, :1])
    met &= (y.min(axis=0) <= lines[:, 1:]) & (y.max(axis=0) >= lines[:, 1:])
    which, faces = np.nonzero(met)
    arms = flat[faces] - (lines @ (1, 1j))[which, None]
    shares = (arms[:, [1, 2, 0]].conj() * arms[:, [2, 0, 1]]).imag
    total = shares.sum(axis=1)
    hit = (total != 0) & (shares * total[:, None] >= 0).all(axis=1)
    places = (shares[hit] * corners[faces[hit], :, 2]).sum(axis=1) / total[hit]
    which, entering = which[hit], total[hit] < 0
    return [even_row(places[which == n], entering[which == n], least=least) for n in range(len(lines))]


_FOUND: WeakKeyDictionary[Mesh, list[ToothedRing]] = WeakKeyDictionary()


def find_threads(mesh: Mesh) -> list[ToothedRing]:
    """In the mesh's frame, with a tooth for each start. The lead is 2π over the twist."""
    return [each for each in find_ridges(mesh) if each.teeth]


def find_ridges(mesh: Mesh) -> list[ToothedRing]:
    """Threads, and rows of rings too. Those have no teeth, and their pitch stands for the lead."""
    if mesh not in _FOUND:
        _FOUND[mesh] = _threads(mesh)
    return _FOUND[mesh]


def _threads(mesh: Mesh) -> list[ToothedRing]:
    if len(mesh.faces) < 2 * _LEAST_FACES:
        return []
    facets = Facets(mesh)
    axes = facets.axes(find_cylinders(mesh))
    # A threaded rod may have no cylinder, and a part turn tilts its moments; its ends are square, though.
    ends = facets.plane_normals(1)[0]
    sloping = facets.areas * (np.abs(np.abs(facets.normals @ ends) - 0.65) < 0.34999)
    if sloping.any():
        axes.insert(len(axes) - 1, (sloping @ facets.centres / sloping.sum(), ends))
    threads: list[ToothedRing] = []
    free = facets.areas > 0
    for origin, axis in (*axes, *_winding_axes(mesh)):
        while thread := thread_about(facets, origin, axis, free, rings=True):
            threads.append(thread)
            taken = free & thread.holds(facets.centres, 0.1 * thread.radii[1])
            free = free & ~taken
            if not taken.any():
                break
    return threads


def _winding_axes(mesh: Mesh) -> Iterator[tuple[Floats, Floats]]:
    """About which the largest smooth faces wind. A round thread in a block has no cylinder to tell that."""
    surface = surface_of(mesh)
    patches = groups(len(surface.faces), surface.neighbours[np.abs(surface.bends) < _SMOOTH])
    counts = np.bincount(patches)
    for patch in np.argsort(-counts, kind="stable")[:2]:
        if counts[patch] < _LEAST_WINDING:
            return
        faces = np.flatnonzero(patches == patch)
        centres, normals = surface.vertices[surface.faces[faces]].mean(axis=1), surface.normals[faces]
        middle, roots = centres.mean(axis=0), np.sqrt(surface.areas[faces])[:, None]
        # The screw motion that slides them along themselves, for a unit of turn.
        moments = crosses(centres - middle, normals) * roots
        shifts = np.linalg.lstsq(normals * roots, -moments)[0]
        misses, axes = np.linalg.eigh((left := moments + normals * roots @ shifts).T @ left)
        if misses[0] < 0.1 * misses[1]:
            yield middle + crosses(axes[:, 0], shifts @ axes[:, 0]), axes[:, 0]


def thread_about(
    facets: Facets, origin: Floats, axis: Floats, free: np.ndarray | bool = True, rings: bool = False
) -> ToothedRing | None:
    """The thread about an axis, which may be a little off: that of a screw with no plain shank."""
    leaning = np.abs(facets.normals @ axis)
    flanks = np.flatnonzero(free & (leaning > 0.3) & (leaning < 0.99999))
    if len(flanks) < _LEAST_FACES:
        return None
    frame = np.vstack((across(axis), axis))
    corners = (facets.corners[flanks] - origin) @ frame.T
    seeds = ((facets.seeds(flanks, _SEEDS) - origin) @ frame.T)[:, :2]
    # Coarse facets make a flank ragged near the crest, so the middle radius is tried as well.
    radii = np.maximum(np.hypot(*seeds.T), 1e-300)
    seeds = np.vstack((seeds, seeds[::3] * (np.median(radii) / radii[::3, None])))
    found = [
        (row, seed) for row, seed in zip(rows_along(corners, seeds, _LEAST_TURNS), seeds, strict=True) if row
    ]
    if not found:
        return None
    row, seed = max(found, key=lambda each: each[0].teeth * each[0].pitch * (1 - abs(each[0].duty - 0.5)))
    radius, pitch = float(np.hypot(*seed)), row.pitch

    def fitting(lines: Floats) -> dict[int, Row]:
        rows = rows_along(corners, lines, _LEAST_TURNS)
        return {n: one for n, one in enumerate(rows) if one and abs(one.pitch - pitch) < 0.03 * pitch}

    radii = radius + np.linspace(-1.5, 1.5, _RADII) * min(pitch, 0.6 * radius)
    deep = fitting(np.outer(radii, seed / radius))
    if len(deep) < 2:
        return None
    first, last, half = min(deep), max(deep), (radii[1] - radii[0]) / 2
    inner, outer = radii[first] - half, radii[last] + half
    angles = np.arange(_ANGLES) * math.tau / _ANGLES + 0.05
    around = fitting(np.column_stack((np.cos(angles), np.sin(angles))) * (inner + outer) / 2)
    if len(around) < 0.6 * _ANGLES:
        return None
    pitch = float(np.median([one.pitch for one in around.values()]))
    middles = np.array([one.middle + one.pitch * (one.teeth // 2) for one in around.values()])
    choices = np.arange(1 - _ANGLES // 2, _ANGLES // 2)
    agreement = np.abs(
        np.exp(1j * (math.tau * middles / pitch - np.outer(choices, angles[list(around)]))).mean(1)
    )
    starts = int(choices[agreement.argmax()])
    if not (starts or rings) or agreement.max() < 0.85:
        return None
    low = min(one.middle for one in around.values()) - pitch / 2
    high = max(one.middle + one.pitch * (one.teeth - 0.5) for one in around.values())
    # Square threads are as thick at the root as at the crest, so the crest's side tells.
    centres = (facets.centres - origin) @ frame.T
    reach = np.hypot(centres[:, 0], centres[:, 1])
    on = (
        (centres[:, 2] > low)
        & (centres[:, 2] < high)
        & (reach > inner - 2 * half)
        & (reach < outer + 2 * half)
    )
    outward = ((facets.normals[on] @ frame[:2].T) * centres[on, :2]).sum(axis=1) @ facets.areas[on]
    on &= (leaning > 0.2) & (leaning < 0.999)
    origin = _centre(facets, on, origin, axis, pitch * starts)
    # Lines miss the thin tips of a rounded thread, which its corners do not.
    reach = np.linalg.norm(np.cross(facets.corners[on].reshape(-1, 3) - origin, axis), axis=1)
    if len(reach := reach[np.abs(reach - (inner + outer) / 2) < 0.8 * (outer - inner)]):
        inner, outer = min(inner, np.quantile(reach, 0.01)), max(outer, np.quantile(reach, 0.99))
    outline = np.array([(low, inner, outer), (high, inner, outer)])
    return ToothedRing(
        origin, axis, abs(starts), bool(outward < 0), outline, math.tau / (pitch * (starts or 1))
    )


def _centre(facets: Facets, flanks: np.ndarray, origin: Floats, axis: Floats, lead: float) -> Floats:
    """The point beside the origin about which a screw's motion slides these flanks along themselves."""
    normals, plane, roots = facets.normals[flanks], across(axis), np.sqrt(facets.areas[flanks])
    motion = np.cross(axis, facets.centres[flanks] - origin) + axis * lead / math.tau
    slopes, misses = normals @ np.cross(axis, plane).T, (normals * motion).sum(axis=1)
    weights, offset = roots, np.zeros(2)
    for _ in range(3 if flanks.any() else 0):  # chamfers and run-outs count for less each time
        offset = np.linalg.lstsq(slopes * weights[:, None], misses * weights)[0]
        left = np.abs(slopes @ offset - misses)
        weights = roots / (1 + (left / (3 * np.median(left) + 1e-300)) ** 2)
    centre: Floats = origin + offset @ plane
    return centre
