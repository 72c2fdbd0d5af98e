"""Test the triangles themselves, for what a sweep misses.

A sweep follows each pair of features by the two ends of its way. Rims that graze each other can change
sides between those, and surfaces that have crossed no longer stop each other.
"""

from vrworkbench.geometry.kernels.links import Link, next_crossing
from vrworkbench.geometry.kernels.solver import System
from vrworkbench.geometry.kernels.transforms import Transform
from vrworkbench.geometry.tuning import UNTESTED_TRAVEL
from vrworkbench.native.records import stack


def _are_crossed(link: Link, relative: Transform, system: System) -> bool:
    waiting = stack()
    waiting[0], waiting[1] = 0, 0
    top, work, _ = next_crossing(link, relative, waiting, 2)
    system.work += work
    return top >= 0


def has_slipped(link: Link, system: System) -> bool:
    """Whether a long stride has crossed the surfaces. If they were so before it, `crossed` is set."""
    if not link.doubtful or link.fuzz > 0 or link.odometer < link.tested + UNTESTED_TRAVEL:
        return False
    link.tested = link.odometer
    if not _are_crossed(link, link.trial, system):
        link.doubtful = False
        return False
    if link.travel > UNTESTED_TRAVEL and not _are_crossed(link, link.start, system):
        return True
    link.crossed = link.zone_count == 0 and link.first.solid and link.second.solid
    for number in range(link.contact_count):
        link.crossed &= link.contacts[number].gap >= 0
    return False
