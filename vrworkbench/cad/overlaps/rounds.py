"""A part's bores and shafts, plain or threaded."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from vrworkbench.cad.fasteners.thread_sizes import is_standard
from vrworkbench.cad.overlaps.solids import Form
from vrworkbench.geometry.cylinders import Cylinder, find_cylinders
from vrworkbench.geometry.teeth import ToothedRing
from vrworkbench.geometry.threads import find_ridges
from vrworkbench.spatial.pose import Floats

_LEAST_WRAP, _WHOLE = math.radians(100), math.radians(320)
_LEAST_RINGS = 4
_DEPTH = 0.6  # of a thread, in pitches


class Round(NamedTuple):
    """`radii` are those of a thread's root and crest, or of a facet and a corner."""

    origin: Floats
    axis: Floats
    radii: tuple[float, float]
    heights: tuple[float, float]
    inside: bool
    lead: float | None = None  # of a modelled thread
    shank: bool = False  # it is the plain part of a bolt or a hole whose thread is modelled, so it has none
    whole: bool = True  # it goes nearly all round


_ROUNDS: WeakKeyDictionary[Form, list[Round]] = WeakKeyDictionary()


def rounds_of(form: Form) -> list[Round]:
    if form not in _ROUNDS:
        _ROUNDS[form] = _rounds(form)
    return _ROUNDS[form]


def _rounds(form: Form) -> list[Round]:
    # Libraries of screws often draw a thread as a row of rings. A hose's barb has no thread's pitch.
    threads = [
        each
        for each in (find_ridges(form.mesh) if form.may_be_threaded else ())
        if each.teeth or is_standard(2 * each.radii[1], math.tau / each.twist)
    ]
    plain = []
    for each in find_cylinders(form.mesh):
        crest = form.mesh.vertices[form.mesh.faces[each.faces]].mean(axis=1)
        threaded = any(
            thread.holds(crest, 0.02 * each.radius).mean() > 0.9 or _is_land(each, thread)
            for thread in threads
        )
        if each.coverage >= _LEAST_WRAP and not threaded:
            radii, heights = (each.facet_radius, each.radius), (-each.length / 2, each.length / 2)
            shank = any(_continues(each, thread) for thread in threads)
            whole = each.coverage > _WHOLE
            plain.append(Round(each.centre, each.direction, radii, heights, each.inside, None, shank, whole))
    return [
        *(
            Round(each.origin, each.axis, each.radii, each.heights, each.internal, math.tau / each.twist)
            for each in threads
        ),
        *_square_rings(plain),
        *plain,
    ]


def _is_land(face: Cylinder, thread: ToothedRing) -> bool:
    """The crest of a ring that is cut short at the thread's end."""
    arm, pitch = face.centre - thread.origin, math.tau / abs(thread.twist)
    near = thread.heights[0] - pitch < arm @ thread.axis < thread.heights[1] + pitch
    on_it = max(
        float(np.linalg.norm(np.cross(arm, thread.axis))), abs(face.radius - thread.radii[not face.inside])
    )
    return bool(
        near and face.inside == thread.internal and face.length < pitch / 2 and on_it < 0.02 * face.radius
    )


def _continues(shaft: Cylinder, thread: ToothedRing) -> bool:
    aside = np.linalg.norm(np.cross(shaft.ends - thread.origin, thread.axis), axis=1).max()
    crest = thread.radii[not thread.internal]
    return thread.internal == shaft.inside and max(aside, abs(shaft.radius - crest)) < 0.05 * shaft.radius


def _square_rings(plain: list[Round]) -> Iterator[Round]:
    """Threads that are drawn as collars with no flanks between them."""
    alike = defaultdict(list)
    for each in plain:
        if not each.inside and each.heights[1] < 0.2 * each.radii[1]:
            alike[round(each.radii[1], 5)].append(each)
    for rings in alike.values():
        first = rings[0]
        arms = np.array([each.origin for each in rings]) - first.origin
        heights = np.sort(arms @ first.axis)
        if len(rings) < _LEAST_RINGS or np.abs(np.cross(arms, first.axis)).max() > 0.01 * first.radii[1]:
            continue
        crest, pitch = first.radii[1], float(np.median(np.diff(heights)))
        if is_standard(2 * crest, pitch):
            ends = (float(heights[0]) - pitch / 2, float(heights[-1]) + pitch / 2)
            yield Round(first.origin, first.axis, (crest - _DEPTH * pitch, crest), ends, False, pitch)
