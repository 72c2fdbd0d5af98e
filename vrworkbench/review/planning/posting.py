"""Post a part through an opening, as a letter: turned to fit it, and then straight out."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import shapely
from scipy.spatial.transform import Rotation

from vrworkbench.cad.overlaps.solids import Body
from vrworkbench.geometry.surface import across, unit
from vrworkbench.review.planning.directions import lines_of
from vrworkbench.review.planning.mover import Mover
from vrworkbench.review.planning.rough import Rough
from vrworkbench.spatial.pose import Floats

_MOST_OPENINGS, _MOST_LINES, _MOST_POSTINGS = 12, 5, 40
_FIRST_LOOK = 6  # rows, to refute most at little cost


def postings(mover: Mover, rough: Rough, hosts: Sequence[Body]) -> Iterator[Floats]:
    """Frames that are free all the way, from within an opening until it is clear."""
    around = mover.obstacles.boxes[mover.present].reshape(-1, 3)
    far = float(np.linalg.norm(np.ptp(around, axis=0))) + 2 * mover.radius
    distances = np.arange(-1.1 * mover.radius, far, rough.stride)

    def free() -> Iterator[Floats]:
        for centre, way, rotation in _alignments(mover, hosts, 2 * rough.give):
            rows = np.column_stack(
                (centre + np.outer(distances, way), np.tile(rotation, (len(distances), 1)))
            )
            through = rows[np.abs(distances) < mover.radius / 2]
            if rough.gaps(through[:: len(through) // _FIRST_LOOK + 1]).min() > -rough.give:
                first = np.flatnonzero(rough.gaps(rows) <= -rough.give).max(initial=-1) + 1
                if first < len(rows) and distances[first] < 0:
                    yield rows[first:]
                    yield rows[(first + np.searchsorted(distances, 0)) // 2 :]

    return itertools.islice(free(), _MOST_POSTINGS)


def _alignments(mover: Mover, hosts: Sequence[Body], slack: float) -> Iterator[tuple[Floats, Floats, Floats]]:
    """Where its centre crosses an opening whose rectangle it fits, which way, and how it is turned then."""
    arms = np.concatenate([body.outward(body.form.surface.vertices) for body in mover.group]) - mover.centre
    lines = lines_of(mover.group[0].form)[:_MOST_LINES] @ mover.group[0].rotation.T
    views = [_rectangle(arms @ across(line).T, across(line), line) for line in lines]
    openings = [(each, host) for host in hosts for each in mover.obstacles.fits.openings(host.form)]
    for opening, host in sorted(openings, key=lambda each: -each[0].outline.area)[:_MOST_OPENINGS]:
        axes = opening.axes @ host.rotation.T
        middle, frame, room = _rectangle(shapely.get_coordinates(opening.outline), axes[:2], axes[2])
        middle += host.position + opening.level * axes[2]
        way = axes[2] * np.copysign(1, (middle - mover.centre) @ axes[2])
        for (offset, own, sides), flip in itertools.product(views, Rotation.create_group("D4").as_matrix()):
            if (np.abs(flip[:2, :2]) @ sides < room + slack).all():
                turn = frame.T @ flip @ own
                yield middle - turn @ offset, way, Rotation.from_matrix(turn).as_quat()


def _rectangle(points: Floats, axes: Floats, normal: Floats) -> tuple[Floats, Floats, Floats]:
    """The least round points of a plane: its middle, its frame as rows, and its sides."""
    corners = shapely.get_coordinates(shapely.oriented_envelope(shapely.multipoints(points)))[:4] @ axes
    side = unit(corners[1] - corners[0])
    frame = np.array([side, np.cross(normal, side), normal])
    return corners.mean(axis=0), frame, np.ptp(corners @ frame[:2].T, axis=0)
