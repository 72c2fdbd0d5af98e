"""Drive one freedom through its range, and find what collides and what comes nearest."""

import itertools
import math
from collections.abc import Collection, Iterator

import numpy as np

from vrworkbench.cad.mechanisms.freedoms import Freedom, swing_of
from vrworkbench.cad.mechanisms.kinematics import State
from vrworkbench.cad.mechanisms.links import GROUND
from vrworkbench.review.mechanisms.clearances import Clearances
from vrworkbench.review.mechanisms.cycles import Cycle, is_crank, is_eccentric, is_spindle
from vrworkbench.review.mechanisms.followers import follower_hits
from vrworkbench.review.mechanisms.pairs import TOUCH, Hit, Parts, Passing
from vrworkbench.review.mechanisms.pushing import Pusher
from vrworkbench.review.mechanisms.results import Meeting, Run
from vrworkbench.review.mechanisms.stops import Stop
from vrworkbench.review.mechanisms.teeth import tooth_hits
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.vectors import Vector, vector

_NEAR = 0.05  # of the mechanism's size: no clearance is measured past this
_HALVINGS = 4  # of a step in which two parts may have grazed
_DEPTH_SAMPLES = 4
_FALSE_CROSSINGS, _SPARSE = 6, 6
_STRETCH = 8  # steps that all pairs take before any goes on, since a stop ends the range
_GIVING = 2  # steps for which a part must be pushed along, if it is then to count as jammed
_NEARLY_ROUND = 270  # degrees: no lever with a crank's pin is made to go so far
_RATTLE, _BAYONET = math.radians(25), math.radians(120)


class Runner:
    def __init__(
        self, freedom: Freedom, parts: Parts, freedoms: list[Freedom], absent: Collection[int] = ()
    ) -> None:
        """The `absent` parts are met by none."""
        self._freedom, self._parts, self._absent = freedom, parts, set(absent)
        self._kinematics = kinematics = freedom.kinematics
        self._near = _NEAR * kinematics.size
        self._clearances = Clearances(freedom, self._near, self._relative)
        whole = kinematics.whole
        self._place = np.array([kinematics.place.get(int(link), 0) for link in whole.link_of])
        self._home = np.array([pose.matrix() for pose in parts.poses])
        self.pusher = Pusher(freedom, freedoms, parts.budget)
        self.jams: set[frozenset[str]] = set()
        self._middles: dict[tuple[State, State], State | None] = {}

    @property
    def moved(self) -> list[int]:
        """The parts of the links that it moves."""
        links = (self._kinematics.links[place] for place in self._freedom.moving)
        return [part for link in links for part in self._kinematics.whole.parts_of(link)]

    def run(self, cycle: Cycle, tracks: bool) -> Run:
        self._parts.budget.spend(0)
        freedom, cycle = self._freedom, self._held_by_shape(cycle) or cycle
        unit = freedom.sense * (1.0 if freedom.slides else 180 / math.pi)
        rows: dict[float, tuple[float | None, State]] = {0.0: (None, self._kinematics.start)}
        least: Meeting | None = None
        hits: list[Meeting] = []
        for way in filter(None, cycle.ways):
            states = [self._kinematics.start, *way]
            passings, found = self._sweep(states, cycle.round)
            if cycle.round and not found and self.pusher.overruns(states):
                self.pusher.forget()
                passings, found = self._sweep(states, True, relentless=False)
            if cycle.round and found and self._ends_in_slot(found):
                back = list(freedom.path(-freedom.sense, freedom.step, math.tau))
                self.pusher.forget()
                return self.run(Cycle((way, back), False, True, could_go_round=True), tracks)
            stalled = None
            while (
                found
                and not cycle.round
                and (end := self.pusher.stalls.get(found[0].passing, 0)) > found[0].step + 1
            ):
                # What it pushes goes only so far, as a pin does in its slot.
                stalled, states = found[0], states[:end]
                passings, found = self._sweep(states, False)
            if stalled and not found:
                hits.append(self._meeting(stalled.passing, states[-1], stalled.point, 0.0, unit))
            if found and not cycle.round:
                states = states[: found[0].step]
                found[0].passing.belongs = True
            hits += [self._meeting(hit.passing, hit.state, hit.point, hit.depth, unit) for hit in found]
            gaps, nearest = self._clearances.along(passings, states, {hit.passing for hit in found})
            for state, gap in zip(states, gaps, strict=True):
                rows[round(unit * self._value(state), 9) + 0.0] = gap, state
            if nearest and (least is None or nearest[3] < least.size):
                least = self._meeting(*nearest, unit)
        values = sorted(rows)
        if cycle.pinned and hits and values[-1] - values[0] > _NEARLY_ROUND:
            self.pusher.forget()
            return self.run(Cycle((cycle.ways[0], []), True, True), tracks)
        poses = [self._poses(rows[value][1]) for value in values] if tracks else []
        moved = list(dict.fromkeys(name for each in poses for name in each))
        homes = {
            part.name: pose for part, pose in zip(self._parts.scene.parts, self._parts.poses, strict=True)
        }
        hits.sort(key=lambda hit: abs(hit.at))
        doubts = (
            [] if cycle.whole else [f"{freedom.part} was not turned through the whole cycle of its train."]
        )
        if cycle.held and hits:
            met = " and ".join(hits[0].parts)
            doubts.append(
                f"{freedom.part} looks made to go round, but is held where {met} meet, so it was not run. "
                "If a joint is missing, add it; if it is meant to be held, give its mate a swing."
            )
        if cycle.overrun and not hits:
            doubts.append(
                f"{' and '.join(cycle.overrun)} slide past their stroke as {freedom.part} goes round."
            )
        locks = cycle.locks and values[-1] - values[0] > 180
        collisions = hits if cycle.round else [self._lock(cycle, unit)] if locks and is_crank(freedom) else []
        return Run(
            freedom.part,
            freedom.slides,
            cycle.round,
            tuple(values),
            tuple(rows[value][0] for value in values),
            least,
            collisions=tuple(collisions),
            stops=() if cycle.round else tuple(hits),
            doubts=tuple(doubts),
            could_go_round=cycle.could_go_round or (cycle.locks and not locks and is_crank(freedom)),
            locks=locks,
            moved=tuple(moved),
            track=np.array(
                [[each.get(name, homes[name]).row() for name in moved] for each in poses]
            ).tobytes(),
        )

    def _lock(self, cycle: Cycle, unit: float) -> Meeting:
        """At the pin of a crank whose links end its turn. Its size is the arc that the pin never passes."""
        freedom, kinematics, whole = self._freedom, self._kinematics, self._kinematics.whole
        ends = [way[-1] if way else kinematics.start for way in cycle.ways]
        pin, places = next(
            (joint, places)
            for joint, places in zip(kinematics.joints, kinematics.ends.tolist(), strict=True)
            if freedom.link in places and not joint.coaxial(freedom.joint, 0.01 * kinematics.size)
        )
        link = whole.scene.parts[whole.lead(kinematics.links[sum(places) - freedom.link])].name
        throw = float(np.linalg.norm(np.cross(pin.point - freedom.joint.point, freedom.joint.axis)))
        arc = throw * (math.tau - abs(self._value(ends[0]) - self._value(ends[1])))
        point = Pose.from_matrix(ends[0].moves[freedom.link]).apply(vector(pin.point))
        return Meeting((freedom.part, link), unit * self._value(ends[0]), point, arc, self._poses(ends[0]))

    def _sweep(
        self, states: list[State], every: bool, relentless: bool = True
    ) -> tuple[list[Passing], list[Hit]]:
        passings = list(self._passings(states))
        self.pusher.begin(every and relentless)
        found = self._hits(passings, states, every)
        if every:  # a sector's or a rack's teeth end where its range does
            hitting = {hit.passing for hit in found}
            found += tooth_hits(self._parts, [each for each in passings if each not in hitting], states)
        if followers := set(self.pusher.followers()):
            known = {frozenset(hit.passing.names) for hit in found}
            reached = states if every or not found else states[: found[0].step]
            found += follower_hits(self._parts, self.pusher, reached, known)
            found.sort(key=lambda hit: hit.step)
            passings = [each for each in passings if followers.isdisjoint(each.numbers)]
        return passings, found if every else found[:1]

    @property
    def _turns_alone(self) -> bool:
        freedom = self._freedom
        return not any(swing_of(freedom.joint)) and int(np.count_nonzero(abs(freedom.rates) > 1e-5)) <= 1

    def _held_by_shape(self, cycle: Cycle) -> Cycle | None:
        """What drives nothing and is soon stopped both ways is a nut in its pocket, or a bayonet."""
        freedom, whole = self._freedom, self._kinematics.whole
        if not (cycle.round and self._turns_alone):
            return None
        reach = whole.outline(whole.parts_of(self._kinematics.links[freedom.link]), freedom.joint).reach
        journal = max(mate.radius for mate in freedom.joint.mates)
        left, ways, hits = _BAYONET if reach < 2 * journal else _RATTLE, [], []
        for sign in (freedom.sense, -freedom.sense):
            ways.append(list(freedom.path(sign, freedom.step, left)))
            if not ways[-1] or not (found := self._sweep([self._kinematics.start, *ways[-1]], True)[1]):
                return None
            hits.append(min(found, key=lambda hit: hit.step))
            left -= freedom.step * (hits[-1].step - 1)
        has_play = max(hit.step for hit in hits) > 1
        fouled = has_play or self._is_by_ground(hits[0])  # a loose pin with no play is a lock
        if self.pusher.driving or (fouled and self._stop(hits[0]).is_among_vanes()):
            return None
        spindle = is_spindle(freedom)
        rotor = spindle or (reach > 2 * journal and is_eccentric(freedom))
        if rotor and has_play and all(self._is_by_ground(hit) for hit in hits):
            return None
        return Cycle((ways[0], ways[1]), False, True, could_go_round=True, held=spindle)

    def _is_by_ground(self, hit: Hit) -> bool:
        """Else what stops it may be meant to give way, by a joint that was not found."""
        whole = self._kinematics.whole
        return any(whole.link_of[n] == GROUND and not whole.is_idle(n) for n in hit.passing.numbers)

    def _ends_in_slot(self, found: list[Hit]) -> bool:
        first = min(found, key=lambda hit: hit.step)
        alone = self._turns_alone and not self.pusher.driving
        return alone and self._is_by_ground(first) and self._stop(first).is_in_slot()

    def _stop(self, hit: Hit) -> Stop:
        numbers, joint = hit.passing.numbers, self._freedom.joint
        bodies = [self._parts.body(n, Pose.from_matrix(self._world(hit.state.moves, n))) for n in numbers]
        turning, still = bodies if self._place[numbers[0]] == self._freedom.link else bodies[::-1]
        return Stop(turning, still, bodies[1].outward(np.array(hit.point)), joint.point, joint.axis)

    def _value(self, state: State) -> float:
        return self._kinematics.value(state, self._freedom.coordinate)

    def _world(self, moves: Floats, part: int) -> Floats:
        placed: Floats = moves[..., self._place[part], :, :] @ self._home[part]
        return placed

    def _relative(self, moves: Floats, numbers: tuple[int, int]) -> Floats:
        first, second = numbers
        relative: Floats = np.linalg.inv(self._world(moves, second)) @ self._world(moves, first)
        return relative

    def _passings(self, states: list[State]) -> Iterator[Passing]:
        """The pairs whose boxes come near each other."""
        moves = np.array([state.moves for state in states])
        work = self._parts.work
        paths = np.array([(self._world(moves, n) @ self._parts.corners[n])[:, :3] for n in work])
        lows, highs = paths.min(axis=3), paths.max(axis=3)
        least, most = lows.min(axis=1), highs.max(axis=1)
        some = moves[:: len(moves) // 7 + 1]
        alike = np.abs(some[:, :, None] - some[:, None]).max(axis=(0, 3, 4)) < 1e-5
        places = self._place[work]
        moving = ~alike[0, places]
        for row in np.flatnonzero(moving):
            near = np.maximum(least - most[row], least[row] - most).max(axis=1) < self._near
            near &= ~alike[places[row], places] & ~(moving & (np.arange(len(work)) < row))
            for other in np.flatnonzero(near):
                numbers = (work[row], work[other])
                apart = np.maximum(lows[row] - highs[other], lows[other] - highs[row]).max(axis=1)
                if (
                    apart.min() < self._near
                    and self._absent.isdisjoint(numbers)
                    and not self._parts.running.in_one_bearing(*numbers)
                ):
                    yield Passing(self._parts, numbers, self._relative(moves, numbers), np.maximum(apart, 0))

    def _hits(self, passings: list[Passing], states: list[State], every: bool) -> list[Hit]:
        """Each pair's first collision, or only the first of all."""
        found: list[Hit] = []
        left, end = dict.fromkeys(sorted(passings, key=lambda each: each.apart[1:2].sum())), len(states)
        for start in range(1, len(states), _STRETCH):
            for passing in list(left):
                if hit := self._hit(passing, states, range(start, min(start + _STRETCH, end))):
                    del left[passing]
                    # What a lever meets later on is its stop.
                    if not ((every or hit.step <= 2) and self.pusher.pushes(passing, states, hit.step)):
                        jams = every and self.pusher.stalls.get(passing, 0) > hit.step + _GIVING
                        if jam := self.pusher.jam(passing, states) if jams else None:
                            self.jams.add(frozenset(passing.names))
                        found.append(jam or self._sharpened(hit, states, every))
                        end = end if every else hit.step + 1
            if found and not every:
                return [min(found, key=lambda hit: abs(self._value(hit.state)))]
        return found

    def _hit(self, passing: Passing, states: list[State], steps: range) -> Hit | None:
        apart = passing.apart
        for step in steps:
            stride = passing.strides[step]
            for each in (step - 1, step):
                if apart[step] + apart[step - 1] <= stride and not passing.tried[each]:
                    passing.measure(each, min(6 * stride + TOUCH, self._near), stride / 2)
                    passing.tried[step - 1] |= each < step
            owed = passing.unmeasured and not step % _SPARSE
            if not owed and (passing.tried[step] or apart[step] + apart[step - 1] > stride):
                continue
            # A gear comes back to where it was many times in a cycle.
            passing.tried |= passing.travel(step) <= min(0.4 * stride, 0.05 * self._near)
            state: State | None = states[step]
            # Flanks that are apart may have gone right through each other, as flat faces do.
            if not passing.crosses(passing.poses[step]):
                passing.unmeasured = False
                state = self._grazing(
                    passing, states[step - 1], states[step], apart[step - 1], apart[step], stride
                )
            elif passing.starts_overlapping or passing.false_crossings > _FALSE_CROSSINGS:
                # Rough facets, or an overlap of the file's own, cross all the way: only some are measured.
                passing.unmeasured = bool(step % _SPARSE)
                state = None if passing.unmeasured else state
            if state and (found := passing.collision(self._relative(state.moves, passing.numbers))):
                return Hit(passing, step, state, *found)
            passing.false_crossings += state is not None
        return None

    def _between(self, one: State, other: State) -> State | None:
        if (one, other) not in self._middles:
            self._middles[one, other] = self._freedom.at(one, (self._value(one) + self._value(other)) / 2)
        return self._middles[one, other]

    def _grazing(
        self,
        passing: Passing,
        one: State,
        other: State,
        near: float,
        far: float,
        stride: float,
        depth: int = 0,
    ) -> State | None:
        """A state between two steps in which they cross, if their gaps leave room for that."""
        if depth == _HALVINGS or near + far > stride or min(near, far) <= TOUCH:
            return None
        if (middle := self._between(one, other)) is None:
            return None
        pose = self._relative(middle.moves, passing.numbers)
        gap = passing.gap(pose, stride)
        if gap and gap.distance <= TOUCH:
            return middle if passing.crosses(pose) else None
        distance = gap.distance if gap else stride
        if distance > 0.9 * min(near, far):  # they run side by side
            return None
        halves = ((one, middle, near, distance), (middle, other, distance, far))
        return next(
            filter(None, (self._grazing(passing, *half, stride / 2, depth + 1) for half in halves)), None
        )

    def _sharpened(self, hit: Hit, states: list[State], whole_way: bool) -> Hit:
        """With the value at which they first meet, and the greatest depth that they would reach."""
        passing, poses, clear = hit.passing, hit.passing.poses, states[hit.step - 1]
        crossing = itertools.takewhile(lambda step: passing.crosses(poses[step]), range(hit.step, len(poses)))
        steps = list(itertools.islice(crossing, 120 * whole_way))
        for step in steps[len(steps) // (2 * _DEPTH_SAMPLES) :: len(steps) // _DEPTH_SAMPLES + 1]:
            hit.depth = max(hit.depth, (passing.collision(poses[step]) or (0.0,))[0])
        for _ in range(0 if passing.starts_overlapping else _HALVINGS):
            if middle := self._between(clear, hit.state):
                crosses = passing.crosses(self._relative(middle.moves, passing.numbers))
                clear, hit.state = (clear, middle) if crosses else (middle, hit.state)
        return hit

    def _poses(self, state: State) -> dict[str, Pose]:
        poses = self._kinematics.poses(state) | self.pusher.poses(state)
        return {self._parts.scene.parts[part].name: pose for part, pose in poses.items()}

    def _meeting(self, passing: Passing, state: State, point: Vector, size: float, unit: float) -> Meeting:
        poses = self._poses(state)
        second = passing.numbers[1]
        place = Pose.from_matrix(self.pusher.move(second, state) @ self._home[second]).apply(point)
        return Meeting(passing.names, unit * self._value(state) + 0.0, vector(place), size, poses)
