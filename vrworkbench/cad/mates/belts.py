"""Belts, and chains that are drawn as one solid: thin loops that wrap pulleys and touch nothing else."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vrworkbench.cad.mates.bodies import Body
from vrworkbench.cad.mates.contacts import Contact
from vrworkbench.cad.mates.fits import Drive, MateCandidate, axle, meshing
from vrworkbench.cad.mates.round_fits import profile
from vrworkbench.cad.mates.tubes import about_axis
from vrworkbench.geometry.surface import across
from vrworkbench.spatial.pose import Floats

BY_RADII = "the belt's ratio is taken from the radii of its pulleys"
_THIN, _SUPPLE = 0.04, 0.35  # its thickness, as shares of its size and of a pulley's radius
_SLACK = 0.4  # of its thickness: a guard stands further off
_LEAST_PULLEY = 1.3  # radii of its bore or its journal
_MOST_WRAP, _OPEN = math.radians(300), math.radians(45)
_MIDDLE = math.radians(8)


class _Wrap(NamedTuple):
    axle: MateCandidate  # with the radius of the belt's middle
    teeth: int
    side: int  # 1 within the loop, and -1 on its back


def with_belts(
    fits: list[MateCandidate], contacts: list[Contact]
) -> tuple[list[MateCandidate], list[Contact]]:
    """With couplings in the place of all that seemed to hold each belt to its pulleys."""
    touches: dict[Body, dict[Body, float]] = defaultdict(dict)
    for contact in contacts:
        touches[contact.small][contact.large] = touches[contact.large][contact.small] = contact.gap
    for belt, gaps in touches.items():
        thickness = 2 * belt.form.volume / belt.form.area
        pulleys = [other for other, gap in gaps.items() if gap < _SLACK * thickness]
        if len(pulleys) < 2 or thickness > _THIN * belt.size:
            continue
        wraps: list[_Wrap] = []
        for pulley in pulleys:
            if not (wrap := _wrap(belt, thickness, pulley, fits)):
                break
            wraps.append(wrap)
        else:
            if _is_taut(belt, thickness, wraps) and (drives := _drives(belt, wraps)):
                fits = [fit for fit in fits if belt not in fit.bodies] + drives
                contacts = [each for each in contacts if belt not in (each.small, each.large)]
    return fits, contacts


def _wrap(belt: Body, thickness: float, pulley: Body, fits: Sequence[MateCandidate]) -> _Wrap | None:
    journals = [f for f in fits if f.kind == "round" and pulley in f.bodies and belt not in f.bodies]
    if not (journal := max(journals, key=lambda fit: fit.area, default=None)):
        return None
    point, direction = journal.point, journal.direction
    shape = profile(pulley, point, direction)
    points = np.concatenate((belt.samples()[0], belt.vertices()))
    heights, radii = about_axis(points, point, direction)
    inner = float(radii.min())
    if (
        not shape.centred
        or not max(_LEAST_PULLEY * journal.radius, thickness / _SUPPLE) < inner < 1.1 * shape.reach
    ):
        return None
    turns = np.asarray(np.angle((points - point) @ across(direction).T @ (1, 1j)), float)
    wrapped = turns[radii < inner + thickness]
    middle = np.abs(np.angle(np.exp(1j * turns) / np.exp(1j * wrapped).sum())) < _MIDDLE
    section = radii[middle & (radii < 2 * inner)]
    if math.tau - _widest_gap(wrapped) > _MOST_WRAP or not len(section) or np.ptp(section) > 4 * thickness:
        return None
    centre = point + direction * (heights.min() + heights.max()) / 2
    rings = [ring for ring in pulley.form.rings if abs(ring.radii[1] - inner) < 3 * thickness]
    return _Wrap(
        axle(pulley, centre, direction, float(section.min() + section.max()) / 2),
        rings[0].teeth if rings else 0,
        1 if _widest_gap(turns) < _OPEN else -1,
    )


def _widest_gap(turns: Floats) -> float:
    turns = np.sort(turns)
    return float(np.diff(turns, append=turns[0] + math.tau).max())


def _is_taut(belt: Body, thickness: float, wraps: list[_Wrap]) -> bool:
    """It runs straight from one pulley to the next. A ring gear or a drum bulges out between its wheels."""
    turns = np.arange(36) * math.tau / 36
    ways = np.column_stack((np.cos(turns), np.sin(turns))) @ across(wraps[0].axle.direction)
    hull = np.max([ways @ wrap.axle.point + wrap.axle.radius for wrap in wraps], axis=0)
    bulges = (belt.vertices() @ ways.T).max(axis=0) - hull
    is_gear = any(ring.coverage > _MOST_WRAP for ring in belt.form.rings)
    return bool(np.ptp(bulges) < thickness) and not is_gear


def _drives(belt: Body, wraps: list[_Wrap]) -> list[MateCandidate]:
    """From the smallest pulley in the loop, a toothed one for choice, to each of the others."""
    first, *others = sorted(wraps, key=lambda wrap: (-wrap.side, not wrap.teeth, wrap.axle.radius))
    drives = []
    for other in others:
        along = float(first.axle.direction @ other.axle.direction)
        apart = about_axis(other.axle.point[None], first.axle.point, first.axle.direction)[1][0]
        if abs(along) < 0.999 or apart < first.axle.radius or first.side < 0:
            return []
        counted = first.teeth and other.teeth
        ratio = first.teeth / other.teeth if counted else round(first.axle.radius / other.axle.radius, 4)
        drive = Drive("gear", (first.axle, other.axle), other.side * math.copysign(ratio, along), belt=belt)
        drives.append(meshing(drive, "" if counted else BY_RADII))
    return drives
