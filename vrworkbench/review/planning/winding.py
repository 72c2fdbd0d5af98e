"""Follow the screw motion along which two close surfaces slide: any thread, a twisted bar, a bent pipe.

It needs no thread to be recognised, so a thin nut, a round thread and a tapered one come out like any other.
The motion is guessed from the faces. It is then made longer and longer, and each time fitted so that its
least gap is greatest.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.linalg import expm

from vrworkbench.cad.overlaps.solids import Body
from vrworkbench.geometry.mesh import Indices
from vrworkbench.geometry.surface import unit
from vrworkbench.review.budget import SECOND
from vrworkbench.review.planning.flexible import surface_points
from vrworkbench.review.planning.kernels.touching import MOST_ROWS
from vrworkbench.review.planning.mover import Mover
from vrworkbench.review.planning.obstacles import Search
from vrworkbench.review.planning.paths import Move, move_between
from vrworkbench.review.planning.rough import Rough, Shapes
from vrworkbench.review.planning.verifying import Verifier
from vrworkbench.spatial.pose import IDENTITY, Floats, Pose
from vrworkbench.spatial.vectors import ZERO, Vector, length, vector

_SAMPLES, _LEAST_CLOSE = 1500, 25
_CLOSE = 0.03  # of the smaller part's size
_SLIDING = 0.3  # the sine by which the faces may lie across the motion, as coarse facets do
_FLAT, _LAND = 1e-4, 0.01
_LEAST_TURN = 0.15  # radians for each radius that it goes

# Lengths are in radii of the group, and a way is as long as its furthest point goes.
_FIRST, _SPARE, _LONGEST = 0.08, 0.3, 1000.0
_LEAST_SPACING = 0.015
_SETBACKS = 3
_BAND = 0.02
_TRUSTS = (0.4, 0.3, 0.2, 0.1, 0.05)  # of the band: how far each round of a fit may move it
_ENOUGH = 0.5  # of the band: a gap that need not be widened
_RELUCTANCE = 0.01  # what a change costs against the gap that it wins
_POSES, _ITERATIONS = 12, 25
_SOFTNESS = 0.025  # of the band: gaps within so much of the least count about as much
_SUNK = 3  # of rough contact's give: what is deeper is not worth a test on the true surfaces
_TRUE_EVERY = 8  # of the poses, which are half a stride apart
_MENDINGS = 6
_SNAG = 0.3  # of the same give: how deep a crossing is taken to be


def find_winding(mover: Mover, shapes: Shapes, verifier: Verifier) -> Search:
    """If it fails, all that is near it may be why."""
    ways = mover.obstacles.ways
    near = {other for body in mover.group for other in ways.near[body] if mover.present[other.number]}
    screw = _sliding_screw(mover)
    if screw and not mover.is_round(np.array(screw.about), unit(np.array(screw.turn))):
        rough = Rough(mover, shapes, 0)
        for sense in (1, -1):
            winding = _Winding(mover, screw.part(0, sense))
            if winding.lengthen(rough) and (moves := winding.true_moves(rough, verifier)):
                return Search(moves, set())
        near.update(other for other, each in zip(rough.others, rough.still, strict=True) if each.touched)
    return Search(None, near)


def _sliding_screw(mover: Mover) -> Move | None:
    """The motion that is most nearly along all the faces that are close, for as far as the group's radius."""
    obstacles, found = mover.obstacles, [np.empty((0, 6))]
    for body in mover.group:
        for other in obstacles.ways.near[body]:
            if mover.present[other.number]:
                small, large = sorted((body, other), key=lambda each: each.size)
                points, normals = surface_points(small.form.surface, _SAMPLES)
                points, normals = small.outward(points), normals @ small.rotation.T
                close = large.nearest(points)[0] < _CLOSE * small.size
                found.append(np.hstack((points, normals))[close])
                obstacles.fits.budget.spend(100 * _SAMPLES)
    points, normals = np.hsplit(np.concatenate(found), 2)
    if len(points) < _LEAST_CLOSE:
        return None
    middle = points.mean(axis=0)
    lever = float(np.sqrt(((points - middle) ** 2).sum(axis=1).mean()))
    rows, (way, straight_miss) = (
        np.hstack((normals, np.cross(points - middle, normals) / lever)),
        _least_across(normals),
    )
    if straight_miss < _LAND and (across := np.abs(normals @ way) > _SLIDING).sum() >= _LEAST_CLOSE:
        # Lands that only guide it can outnumber the thread's flanks.
        lands = np.flatnonzero(~across)
        chosen = np.append(np.flatnonzero(across), lands[:: 2 * len(lands) // across.sum() + 1])
        rows, straight_miss = rows[chosen], _least_across(normals[chosen])[1]
    twist, miss = _least_across(rows)
    shift, turn = twist[:3], twist[3:] / lever
    straight = straight_miss < miss + _FLAT  # which other searches follow at less cost
    if miss > _SLIDING or straight or np.linalg.norm(turn) * mover.radius < _LEAST_TURN:
        return None
    screw = _screw(shift, turn, middle)
    return screw.part(0, mover.radius / screw.travel(mover.points))


def _least_across(rows: Floats) -> tuple[Floats, float]:
    """The unit motion that most of these rows hardly oppose, and by how much the middle one does."""
    weights = np.ones(len(rows))
    for _ in range(6):  # a seat or a thread's end counts for less each time
        motion = np.linalg.eigh(rows.T @ (rows * weights[:, None]))[1][:, 0]
        misses = np.abs(rows @ motion)
        weights = 1 / (1 + (misses / (2 * np.median(misses) + 1e-9)) ** 2)
    return motion, float(np.median(misses))


def _screw(shift: Floats, turn: Floats, origin: Floats) -> Move:
    """From the speeds of a body at this origin."""
    if (square := turn @ turn) < 1e-16:
        return Move(vector(shift), ZERO)
    return Move(
        vector(turn * (shift @ turn) / square), vector(turn), vector(origin + np.cross(turn, shift) / square)
    )


class _Winding:
    """A nudge to the frame `start`, and then `far` times the `screw`."""

    def __init__(self, mover: Mover, screw: Move) -> None:
        self._mover, self._screw, self._start, self._far = mover, screw, mover.home, 0.0
        self._band = _BAND * mover.radius
        # Gaps along the way, in bands, and how they grow with a nudge and with a change of screw.
        self._slopes, self._gaps = np.empty((0, 12)), np.empty(0)

    def _at(self, far: float) -> Pose:
        return self._screw.at(far) @ self._start

    def lengthen(self, rough: Rough) -> bool:
        """Until it can be drawn clear. Says if it got there."""
        more, setbacks = _FIRST, 0
        while self._far < _LONGEST and setbacks <= _SETBACKS:
            before = self._screw, self._start, self._far
            low, self._far = self._far, self._far + more
            turns = self._far * length(self._screw.turn) / math.tau
            if turns > 3 and self._far * length(self._screw.shift) < turns * rough.stride / 10:
                return False  # it only goes round
            if not self._fit(rough):
                (self._screw, self._start, self._far), more, setbacks = before, more / 3, setbacks + 1
            elif self._out(rough, self._far):
                high = self._far
                while high - low > _SPARE / 2:
                    middle = (low + high) / 2
                    low, high = (low, middle) if self._out(rough, middle) else (middle, high)
                self._far = min(self._far, high + max(_SPARE, math.pi / length(self._screw.turn)))
                return True
            else:
                more = min(2 * more, self._far)
        return False

    def _out(self, rough: Rough, far: float) -> Move | None:
        """Along the axis, or else as it was going."""
        frame = self._at(far)
        onward = np.subtract(self._at(far + 0.01).position, frame.position)
        ways = (way for way in unit(np.array([self._screw.shift, onward])) if rough.is_clear(frame, way))
        return next(filter(None, (self._mover.exit(frame, way) for way in ways)), None)

    def _fit(self, rough: Rough) -> bool:
        """Afresh, and say if it is then free where it was looked at."""
        self._slopes, self._gaps = np.empty((0, 12)), np.empty(0)
        for number, trust in enumerate(_TRUSTS):
            least = self._look(rough, self._spread(number))
            if least > 0.8 * _ENOUGH * self._band or (number > 1 and least > 0):
                break
            # What lies deep in a tooth may be pushed the wrong way, so only the last looks count.
            self._keep(np.arange(len(self._gaps))[-2 * _POSES * MOST_ROWS :])
            if (least := self._widen(trust)) < -self._band:
                break
        return bool(least > -_SUNK * rough.give)

    def _spread(self, number: int) -> list[float]:
        """Other poses each time, out of step with the turns and the facets."""
        shares = ((np.arange(_POSES - 2) + number * _POSES) * 0.618 + 0.2) % 1
        return [0.0, *self._far * shares, self._far]

    def _look(self, rough: Rough, fars: list[float]) -> float:
        """Note the gaps at these poses, and give the least."""
        found = [rough.contacts(self._at(far), self._band) for far in fars]
        for effect, contacts in zip(self._effects(fars), found, strict=True):
            self._note(effect, *contacts)
        return min(float(gaps.min(initial=self._band)) for _, _, gaps in found)

    def _note(self, effect: Floats, points: Floats, normals: Floats, gaps: Floats) -> None:
        moments = np.cross(points - self._mover.centre, normals) / self._mover.radius
        self._slopes = np.vstack((self._slopes, np.hstack((normals, moments)) @ effect))
        self._gaps = np.append(self._gaps, gaps / self._band)

    def _keep(self, rows: Indices) -> None:
        self._slopes, self._gaps = self._slopes[rows], self._gaps[rows]

    def _twist(self) -> Floats:
        """The screw as the speeds at the group's centre, in radii and radians."""
        mover, screw = self._mover, self._screw
        return np.append(
            (screw.shift + np.cross(screw.turn, mover.centre - screw.about)) / mover.radius, screw.turn
        )

    def _effects(self, fars: Sequence[float]) -> Floats:
        """How the pose so far along changes, as a twist: with a nudge, and with a change of screw."""
        growth, (shift, turn) = np.zeros((12, 12)), self._twist().reshape(2, 3)
        growth[:3, :3] = growth[3:6, 3:6] = np.cross(np.eye(3), turn)
        growth[:3, 3:6], growth[:6, 6:] = np.cross(np.eye(3), shift), np.eye(6)
        effects: Floats = expm(np.array(fars)[:, None, None] * growth)[:, :6]
        return effects

    def _widen(self, trust: float) -> float:
        """Change it for the greatest least gap of those noted, and give that."""
        mover, twist = self._mover, self._twist()
        mover.obstacles.fits.budget.spend(SECOND // 200)
        effects = self._effects([self._far * share for share in (0, 0.38, 0.81, 1)])
        found = _widest(self._slopes, self._gaps, effects, twist, trust)
        self._gaps += self._slopes @ found
        nudge, twist = _BAND * found[:6], twist + _BAND * found[6:]
        self._start = _screw(nudge[:3] * mover.radius, nudge[3:], mover.centre).at() @ self._start
        self._screw = _screw(twist[:3] * mover.radius, twist[3:], mover.centre)
        return float(self._gaps.min(initial=1.0)) * self._band

    def true_moves(self, rough: Rough, verifier: Verifier) -> list[Move] | None:
        """Where it fails on the true surfaces it is fitted again. At last, facets may graze each other."""
        mover = self._mover
        spacing = max(rough.stride / mover.radius / 2, _LEAST_SPACING)
        fars = np.linspace(0, self._far, int(self._far / spacing) + 2).tolist()
        self._slopes, self._gaps = np.empty((0, 12)), np.empty(0)
        for number in range(_MENDINGS):
            for more in range(2):
                self._look(rough, self._spread(2 * number + more))
                if self._widen(_TRUSTS[2 + more]) < -_SUNK * rough.give:
                    return None
            if number < _MENDINGS // 2 and self._snags(rough, fars[number :: len(fars) // _POSES + 1]):
                continue
            rows = np.array([self._at(far).row() for far in fars])
            if (sunk := rough.first_sunk(rows, rough.give)) is not None:
                self._look(rough, fars[sunk : sunk + 2])
            elif cut := next((far for far in fars[:0:-_TRUE_EVERY] if self._cuts(verifier, far)), None):
                self._snags(rough, [cut])
            elif out := self._out(rough, self._far):
                nudge = move_between(IDENTITY, mover.motion(self._start), mover.home.position)
                moved = mover.apart(self._start, mover.home) > 1e-9
                return [*[nudge] * moved, self._screw.part(0, self._far), out]
            else:
                break
        return None

    def _cuts(self, verifier: Verifier, far: float) -> bool:
        found = self._mover.crossing(frame := self._at(far))
        return bool(found and any(verifier.lumps(found[0], found[1], self._mover.motion(frame))))

    def _snags(self, rough: Rough, fars: list[float]) -> int:
        """Note where the true surfaces cross, which rough contact can miss, and count those."""
        mover, count = self._mover, 0
        for far in fars:
            if found := mover.crossing(frame := self._at(far)):
                (body, other, point), motion, count = found, mover.motion(frame), count + 1
                own = motion.turn(_normal_at(body, motion.inverse().apply(point)))
                normal = unit(np.subtract(_normal_at(other, point), own))
                gap = mover.obstacles.fits.slack(body, other) - _SNAG * rough.give
                self._note(self._effects([far])[0], np.array([point]), normal[None], np.array([gap]))
        return count


def _normal_at(body: Body, point: Vector) -> Vector:
    face = body.nearest(np.array([point]))[1][0]
    return body.pose.turn(vector(body.form.surface.normals[face]))


def _widest(slopes: Floats, gaps: Floats, effects: Floats, along: Floats, trust: float) -> Floats:
    """The nudge and the change of screw that widen the least gaps. One that cannot be spoils nothing.

    No pose with these `effects` moves by more than `trust`, and neither is a move `along` the screw.
    """
    moved, still = np.concatenate(effects), np.kron(np.eye(2), along)
    stiffness, found = moved.T @ moved + 1e3 * still.T @ still, np.zeros(12)
    for _ in range(_ITERATIONS if len(gaps) else 0):
        now = gaps + slopes @ found
        softness = max(_SOFTNESS, -now.min() / 2, (np.median(now) - now.min()) / 8)
        weights = np.exp((now.min() - now) / softness) * (now < _ENOUGH)
        curvature = slopes.T @ (slopes * weights[:, None]) + _RELUCTANCE * stiffness
        step = softness * np.linalg.solve(curvature, weights @ slopes)
        found += step * min(1.0, softness / (np.abs(slopes @ step).max() + 1e-300))
        found *= min(1.0, trust / (np.abs(moved @ found).max() + 1e-300))
    return found
