"""Guess the drive of a screw that is drawn without one."""

from collections.abc import Iterator

import numpy as np

from vrworkbench.cad.fasteners.recognition import Fastener, thread_text
from vrworkbench.cad.fasteners.sections import Spindle, is_round, round_axes
from vrworkbench.cad.fasteners.thread_sizes import is_thread_diameter
from vrworkbench.geometry.surface import Surface
from vrworkbench.scene.fasteners import Drive
from vrworkbench.spatial.pose import Pose

_THUMB_HEAD = 2.3  # diameters


def plain_rod(surface: Surface) -> Iterator[Fastener]:
    """Each way up, as a set screw with no drive."""
    for frame in round_axes(surface):
        for spindle in (Spindle(surface, way) for way in (frame, frame * (1, -1, -1, 1))):
            diameter, ends = 2 * spindle.radius, (spindle.low, spindle.high)
            if is_thread_diameter(diameter) and is_round(spindle.outside(np.array([sum(ends) / 2]))[0]):
                label = f"{thread_text(diameter)} × {round(1000 * (ends[1] - ends[0]), 1):g} set screw"
                axis = Pose.from_matrix(spindle.part_from_axis)
                yield Fastener("screw", label, axis, (), diameter, ends, True, head=(diameter, ends[1]))


def is_thumb_screw(screw: Fastener) -> bool:
    return screw.head[0] > _THUMB_HEAD * screw.diameter


def likely_drives(screw: Fastener) -> tuple[Drive, ...]:
    """What a head with none drawn could have had."""
    width, top = screw.head
    frame, height = screw.part_from_axis @ Pose((0.0, 0.0, top)), top - screw.thread[1]
    if screw.headless:
        return (Drive("hexagon socket", screw.diameter / 2, frame, screw.diameter / 2),)
    if screw.flats:
        return (Drive("hexagon", screw.flats, frame, height, open_only=True),)
    return (
        Drive("hexagon socket", 0.7 * screw.diameter, frame, height / 2),
        Drive("cross", screw.diameter, frame, height / 2),
        Drive("hexagon", 0.87 * width, frame, height),
    )
