"""Screws that stand in line with a nut or a tap hole, and yet cannot be done up in it."""

import math
from collections.abc import Collection, Iterator, Sequence

from vrworkbench.cad.fasteners.recognition import Fastener, nut_threads, thread_text
from vrworkbench.cad.fasteners.standards import threads_for
from vrworkbench.cad.overlaps.solids import Body
from vrworkbench.cad.sizes import metric
from vrworkbench.review.checking.verdict import Fault
from vrworkbench.review.fasteners.reach import ToolReach
from vrworkbench.spatial.vectors import Z

_ALIGNED = math.cos(math.radians(1))
_LEAST_GRIP = 0.1  # diameters: under a turn of any thread
_FURTHEST = 1.0  # diameters past a bolt's tip, at which a nut is still meant for it
_SAME = 1.14  # the next size is at least this much larger
_KEY = 0.72  # of its thread: no cap screw's socket is smaller


def grip_faults(bodies: Sequence[Body], reach: ToolReach, bought: Collection[Body]) -> Iterator[Fault]:
    yield from _in_nuts(bodies, reach, bought)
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
