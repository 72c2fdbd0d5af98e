"""Screws that stand in line with a nut or a tap hole, and yet cannot be done up in it."""

import math
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from vrworkbench.cad.fasteners.recognition import Fastener, nut_threads, thread_text
from vrworkbench.cad.fasteners.standards import threads_for
from vrworkbench.cad.fasteners.thread_sizes import thread_size
from vrworkbench.cad.overlaps.rounds import rounds_of
from vrworkbench.cad.overlaps.solids import Body
from vrworkbench.cad.sizes import metric
from vrworkbench.review.checking.verdict import Fault
from vrworkbench.review.fasteners.reach import ToolReach
from vrworkbench.spatial.vectors import Z

_ALIGNED = math.cos(math.radians(1))
_LEAST_GRIP = 0.1  # diameters: under a turn of any thread
_FURTHEST = 1.0  # diameters past a bolt's tip, at which a nut is still meant for it
_BESIDE = 4.0  # diameters, by which a screw may miss a hole that is meant for it
_SAME = 1.14  # the next size is at least this much larger
_KEY = 0.72  # of its thread: no cap screw's socket is smaller


def grip_faults(bodies: Sequence[Body], reach: ToolReach, bought: Collection[Body]) -> Iterator[Fault]:
    yield from _in_nuts(bodies, reach, bought)
    yield from _short_studs(bodies, reach, bought)
    for number in (number for number in reach.around.loose if bodies[number] not in bought):
        screw = reach.fasteners[number]
        tip = reach.axis(number).apply((0.0, 0.0, screw.thread[0]))
        if found := reach.around.hole_ahead(number):
            names = (bodies[number].name, bodies[found[0]].name)
            text = f"{names[0]} ends before its hole in {names[1]}, and so holds nothing. Use a longer screw."
            yield Fault("tool", names, tip, found[1], text)
        elif reach.around.loose[number] and (face := reach.around.face_ahead(number)) is not None:
            names = (bodies[number].name, bodies[face].name)
            text = f"{names[0]} ends on {names[1]}, which has no hole for it, and so holds nothing."
            yield Fault("tool", names, tip, screw.diameter, text)
        elif found := _hole_beside(bodies[number], reach):
            names = (bodies[number].name, bodies[found[0]].name)
            text = f"{names[0]} misses an empty tap hole in {names[1]} by {metric(found[1])}."
            yield Fault("tool", names, tip, found[1], text)


def _hole_beside(body: Body, reach: ToolReach) -> tuple[int, float] | None:
    """The nearest empty one of its size that it would be in, were it moved sideways; and how far off."""
    screw, back, found = reach.fasteners[body.number], reach.axis(body.number).inverse(), []
    near = list(reach.around.near(body.number, _BESIDE * screw.diameter))
    passed = {joint.anchor for joint in reach.joints if joint.screw == body.number}
    for host in (each for each in near if each.number not in passed and each.number not in reach.fasteners):
        for hole in (each for each in rounds_of(host.form) if each.inside and each.whole):
            ends = host.outward(hole.origin + np.outer(hole.heights, hole.axis))
            seen = back.apply_all(ends)
            low, high = np.clip(np.sort(seen[:, 2]), *screw.thread)
            off, sized = math.hypot(*seen[0, :2]), thread_size(screw.diameter, 2 * hole.radii[1], False)
            parallel = np.ptp(seen[:, 2]) > _ALIGNED * np.ptp(hole.heights)
            if sized and parallel and high - low > screw.diameter / 2 and off < _BESIDE * screw.diameter:
                middle = reach.axis(body.number).apply_all(np.array([[*seen[0, :2], (low + high) / 2]]))
                found += [] if any(each.contains(middle)[0] for each in near) else [(off, host.number)]
    return min(found)[::-1] if found else None


def _short_studs(bodies: Sequence[Body], reach: ToolReach, bought: Collection[Body]) -> Iterator[Fault]:
    """For standard nuts, and plain rods of their size."""
    for number, nut in reach.fasteners.items():
        if not (threads := nut_threads(nut)) or bodies[number] in bought:
            continue
        back, diameter, studs = reach.axis(number).inverse(), min(threads), []
        for stud in (
            each for each in reach.around.near(number, diameter) if each.number not in reach.fasteners
        ):
            for shaft in (each for each in rounds_of(stud.form) if not each.inside):
                seen = back.apply_all(stud.outward(shaft.origin + np.outer(shaft.heights, shaft.axis)))
                on_axis = np.hypot(*seen[:, :2].T).max() < 0.05 * diameter
                if on_axis and 0.74 < 2 * shaft.radii[1] / diameter < 1.01:
                    low, high = np.sort(seen[:, 2])
                    studs.append((min(high - nut.thread[0], nut.thread[1] - low), stud.name))
        held = any(joint.anchor == number for joint in reach.joints)
        if studs and not held and -_FURTHEST * diameter < (grip := max(studs))[0] < _LEAST_GRIP * diameter:
            names, short = (bodies[number].name, grip[1]), nut.thread[1] - nut.thread[0] - grip[0]
            text = f"{names[1]} ends before {names[0]}. To fill it, it must be {metric(short)} longer."
            yield Fault("tool", names, reach.axis(number).apply((0.0, 0.0, nut.thread[0])), short, text)


def _in_nuts(bodies: Sequence[Body], reach: ToolReach, bought: Collection[Body]) -> Iterator[Fault]:
    """Only for standard hexagon nuts, and screws whose drives are drawn."""
    screws = [number for number, each in reach.fasteners.items() if each.kind == "screw" and each.drives]
    for number, nut in reach.fasteners.items():
        if not (threads := nut_threads(nut)) or bodies[number] in bought:
            continue
        held_by = {joint.screw for joint in reach.joints if joint.anchor == number}
        for other in screws:
            screw, on_screw = reach.fasteners[other], reach.axis(other).inverse() @ reach.axis(number)
            ends = [on_screw.apply((0.0, 0.0, height)) for height in nut.thread]
            (low, high), (tip, under) = sorted(end[2] for end in ends), screw.thread
            in_line = abs(on_screw.turn(Z)[2]) > _ALIGNED and math.hypot(*ends[0][:2]) < 0.05 * screw.diameter
            if not in_line or held_by - {other} or low >= under or high < tip - _FURTHEST * screw.diameter:
                continue
            names, point = (
                (bodies[number].name, bodies[other].name),
                reach.axis(other).apply((0.0, 0.0, high)),
            )
            if high - tip < _LEAST_GRIP * screw.diameter:
                short = tip - low
                text = f"{names[1]} ends before {names[0]}. To fill it, it must be {metric(short)} longer."
                yield Fault("tool", names, point, short, text)
            elif _is_loose(nut, threads, screw):
                large, small = map(thread_text, (min(threads), screw.diameter))
                text = f"{names[0]} ({large}) is too large to hold on {names[1]} ({small})."
                yield Fault("tool", names, point, nut.diameter - screw.diameter, text)


def _is_loose(nut: Fastener, threads: list[float], screw: Fastener) -> bool:
    """A shank may be drawn at its core, but then its head is still the nut's size."""
    head = screw.drives[0]
    if head.kind == "hexagon":
        own = threads_for(head.size, screw.diameter)
        return bool(own) and max(own) < 0.99 * min(threads) and nut.diameter > screw.diameter
    small = head.kind == "hexagon socket" and not screw.headless and head.size < _KEY * min(threads)
    return small and thread_text(screw.diameter)[0] == "M" and nut.diameter > _SAME * screw.diameter
