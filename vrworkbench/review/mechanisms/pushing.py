"""What has a freedom of its own is pushed aside, as a follower is by its cam, and so does not collide."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from vrworkbench.cad.mechanisms.freedoms import Freedom
from vrworkbench.cad.mechanisms.kinematics import State
from vrworkbench.cad.mechanisms.links import GROUND
from vrworkbench.review.budget import Budget
from vrworkbench.review.mechanisms.pairs import Hit, Passing
from vrworkbench.spatial.pose import Floats, Pose

_PUSHES = 24  # eighths of a step that are tried each way
_SUNK = range(_PUSHES, 6 * _PUSHES, 4)  # and at first, for a follower that is drawn sunk into its cam
_LINK_WORK = 5_000  # of solving for a state
_HALVINGS = 8
_LEAST_INDEX = 0.2  # radians


class Pusher:
    """For the driven `freedom`. `pairs` are the names of those that were found to drive by contact."""

    def __init__(self, freedom: Freedom, freedoms: list[Freedom], budget: Budget) -> None:
        self.pairs: set[frozenset[str]] = set()
        self.driving: set[frozenset[str]] = set()  # but for those that only turn something back
        self.stalls: dict[Passing, int] = {}  # the step from which it cannot give way
        self._freedom, self._budget = freedom, budget
        self._whole = freedom.kinematics.whole
        self._bounded = [other for other in freedoms if other is not freedom and not self._undoes(other)]
        self._unbounded = [replace(other, bounded=False) for other in self._bounded]
        self._others = self._bounded
        self._jammed: dict[Passing, tuple[Freedom, State]] = {}
        self._pushed: dict[State, dict[Freedom, State]] = {}
        self._contacts: dict[Freedom, dict[Passing, int]] = {}  # each with the step before it begins

    def begin(self, relentless: bool) -> None:
        """Another way from the assembled state. If `relentless`, slides are pushed past their strokes."""
        self._others = self._unbounded if relentless else self._bounded
        self._contacts = {}
        self.stalls = {}
        self.pairs = set()

    def followers(self) -> list[int]:
        """The parts that are pushed aside on this way."""
        links = (other.kinematics.links[place] for other in self._contacts for place in other.moving)
        return [part for link in dict.fromkeys(links) for part in self._whole.parts_of(link)]

    def overruns(self, states: list[State]) -> bool:
        """Whether a slide was pushed past its stroke."""
        return any(
            other.overrun(aside) for each in states for other, aside in self._pushed.get(each, {}).items()
        )

    def indexed(self, last: State) -> list[Freedom]:
        """What has been turned on by this state, as a Geneva wheel is by a whole turn of its driver."""
        return [
            other
            for other, aside in self._pushed.get(last, {}).items()
            if not (other.slides or self._is_coaxial(other))
            and abs(other.kinematics.value(aside, other.coordinate)) > _LEAST_INDEX
        ]

    def forget(self) -> None:
        self._pushed = {}

    def poses(self, state: State) -> dict[int, Pose]:
        """Of the parts that are pushed aside in this state."""
        pushed = self._pushed.get(state, {}).items()
        return {part: pose for other, aside in pushed for part, pose in other.kinematics.poses(aside).items()}

    def move(self, part: int, state: State, tried: tuple[Freedom, State] | None = None) -> Floats:
        """What takes a part from its assembled place, whether it is driven or pushed."""
        link = int(self._whole.link_of[part])
        pushed = self._pushed.get(state, {}).items()
        for freedom, own in (*filter(None, [tried]), *pushed):
            if (place := freedom.kinematics.place.get(link, 0)) in freedom.moving:
                return np.asarray(own.moves[place])
        return np.asarray(state.moves[self._freedom.kinematics.place.get(link, 0)])

    def pushes(self, passing: Passing, states: list[State], step: int) -> bool:
        """Whether, from this step on, one of the two parts can give way, and to all else that it must."""
        links = [int(self._whole.link_of[part]) for part in passing.numbers]
        for other in filter(self._is_idle, self._others):
            moved = sum(link in (other.kinematics.links[place] for place in other.moving) for link in links)
            if moved == 1 or (moved and other.kinematics is self._freedom.kinematics):
                contacts = self._contacts.get(other, {}) | {passing: step - 1}
                later = states[min(contacts.values()) :]
                path = self._giving_way(list(contacts), other, later)
                if len(path) < len(later):
                    stall = len(states) - len(later) + len(path)
                    if stall > self.stalls.get(passing, 0):
                        self.stalls[passing], self._jammed[passing] = stall, (other, path[-1])
                else:
                    for state, aside in zip(later, path, strict=True):
                        self._pushed.setdefault(state, {})[other] = aside
                    self._contacts[other] = contacts
                    self.pairs.add(frozenset(passing.names))
                    if not (self._is_coaxial(other) or self._only_stops(links)):
                        self.driving.add(frozenset(passing.names))
                    return True
        return False

    def jam(self, passing: Passing, states: list[State]) -> Hit | None:
        """Where one of two that did give way for a while no longer can."""
        (other, aside), step = self._jammed[passing], self.stalls[passing]
        state = states[step]
        if other.kinematics is self._freedom.kinematics:
            aside = self._freedom.at(aside, other.kinematics.value(state, self._freedom.coordinate)) or aside
        if not (found := passing.collision(self._relative(passing, other, state, aside))):
            return None
        self._pushed.setdefault(state, {})[other] = aside
        return Hit(passing, step, state, *found)

    def _only_stops(self, links: list[int]) -> bool:
        """Whether they are the ground and something that is merely pushed against it."""
        own = self._freedom
        return GROUND in links and all(own.kinematics.links[place] not in links for place in own.moving)

    def _is_idle(self, other: Freedom) -> bool:
        """Whether its links are not being pushed by another freedom, whose motion it would replace."""
        return other.kinematics is self._freedom.kinematics or not any(
            each is not other and each.kinematics is other.kinematics and set(each.moving) & set(other.moving)
            for each in self._contacts
        )

    def _undoes(self, other: Freedom) -> bool:
        """Whether it would only turn the driven part back, about the same axis."""
        return self._freedom.link in other.moving and self._is_coaxial(other)

    def _is_coaxial(self, other: Freedom) -> bool:
        own = self._freedom
        turning = other.kinematics is own.kinematics and not other.slides
        return turning and own.joint.coaxial(other.joint, 0.01 * own.kinematics.size)

    def _relative(self, passing: Passing, other: Freedom, state: State, aside: State) -> Floats:
        first, second = (
            self.move(part, state, (other, aside)) @ self._whole.poses[part].matrix()
            for part in passing.numbers
        )
        between: Floats = np.linalg.inv(second) @ first
        return between

    def _at(self, other: Freedom, near: State, value: float) -> State | None:
        self._budget.spend(_LINK_WORK * (len(other.kinematics.links) + 4))
        return other.at(near, value)

    def _crosses(self, passings: Sequence[Passing], other: Freedom, state: State, aside: State) -> bool:
        return any(each.crosses(self._relative(each, other, state, aside)) for each in passings)

    def _width(self, passings: Sequence[Passing], other: Freedom, state: State, aside: State) -> float:
        return sum(each.crossing_width(self._relative(each, other, state, aside)) for each in passings)

    def _giving_way(self, passings: list[Passing], other: Freedom, states: list[State]) -> list[State]:
        """The other freedom's states, as far as it can. A slider comes back, as a sprung follower does."""
        own, kinematics = self._freedom, other.kinematics
        path = [states[0] if kinematics is own.kinematics else kinematics.start]
        for state in states[1:]:
            crosses, near = partial(self._crosses, passings, other, state), path[-1]
            if kinematics is own.kinematics:
                near = own.at(near, kinematics.value(state, own.coordinate)) or near
            value, found = kinematics.value(near, other.coordinate), near
            if crosses(near):
                sunk = len(path) == len(passings) == 1 and passings[0].starts_overlapping
                counts = (*range(1, _PUSHES), *(_SUNK if sunk else ()))
                shifts = (sign * other.step * count / 8 for count in counts for sign in (1, -1))
                tried = filter(None, (self._at(other, near, value + shift) for shift in shifts))
                clear = next((each for each in tried if not crosses(each)), None)
                clear = clear or _least_deep(other, near, partial(self._width, passings, other, state))
                if clear is None:
                    break
                found = clear
            elif other.slides:
                for count in range(1, min(int(8 * abs(value) / other.step) + 1, _PUSHES)):
                    back = self._at(other, near, value - np.sign(value) * other.step * count / 8)
                    if back is None or crosses(back):
                        break
                    found = back
            path.append(found)
        return path


def _least_deep(other: Freedom, state: State, width_at: Callable[[State], float]) -> State | None:
    """A pin that fills its slot is free at one value only, which a search by halves comes close enough to."""
    first = least = width_at(state)
    for halving in range(_HALVINGS):
        for sign in (1, -1):
            value = other.kinematics.value(state, other.coordinate) + sign * other.step / 2**halving
            if (tried := other.at(state, value)) and (width := width_at(tried)) < least:
                state, least = tried, width
                break
        if least <= 0.3 * first:
            return state
    return None
