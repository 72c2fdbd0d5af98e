"""What a hand should feel: a buzz while its part presses on something, and a pulse when a mate changes."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from vrworkbench.protocol.events import Event, Grabbed, MateChanged, MateState
from vrworkbench.protocol.snapshot import Grip
from vrworkbench.protocol.springs import SPRING_POINTS
from vrworkbench.proxies.proxies import Proxies
from vrworkbench.spatial.vectors import Vector, scale


class Pulse(NamedTuple):
    strength: float  # from 0 to 1
    seconds: float


MATE_PULSES: dict[MateState, Pulse] = {
    "engaged": Pulse(0.5, 0.03),
    "seated": Pulse(0.9, 0.05),
    "broken": Pulse(1.0, 0.12),
}
GRAB_PULSE = Pulse(0.25, 0.015)

# A tool carries its part's weight, so its springs stretch only for contact and for acceleration.
# The first 2 mm, and 8 ms of the hand's travel, are put down to acceleration.
_SLACK, _SLACK_SECONDS = 0.002, 0.008
_FULL_STRETCH = 0.03
_FAINTEST, _STRONGEST = 0.15, 0.7
_BUZZ = 0.05
_SPEED_MEMORY = 0.15


class Vibration:
    """For one hand."""

    def __init__(self, hand: str) -> None:
        self._hand = hand
        self._quiet_until = self._speed = 0.0
        self._before: tuple[float, Vector] | None = None
        self._held: int | None = None
        self._joined: dict[str, tuple[int, int]] = {}

    def update(
        self, events: Sequence[Event], proxies: Proxies, magnification: float, now: float
    ) -> Pulse | None:
        """A pulse replaces the one before, so the buzz waits for a mate's pulse to end."""
        grip = next((grip for grip in proxies.grips if grip.hand == self._hand), None)
        self._held = proxies.holders.get(self._hand)
        buzz = self._buzz(grip, proxies, magnification, now)
        if pulse := max(self._pulses(events), default=None):
            self._quiet_until = now + pulse.seconds
            return pulse
        if buzz and now >= self._quiet_until:
            self._quiet_until = now + _BUZZ / 2
            return buzz
        return None

    def _pulses(self, events: Sequence[Event]) -> Iterable[Pulse]:
        for event in events:
            if isinstance(event, Grabbed) and event.hand == self._hand:
                yield GRAB_PULSE
            elif isinstance(event, MateChanged):
                if event.state in MATE_PULSES and not self._group().isdisjoint(event.ids):
                    yield MATE_PULSES[event.state]
                if event.state == "seated":
                    self._joined[event.mate] = event.ids
                else:
                    self._joined.pop(event.mate, None)

    def _group(self) -> set[int]:
        """The held part and all that is seated on it, through which a click would carry."""
        group = set() if self._held is None else {self._held}
        while (
            more := {id for ids in self._joined.values() if not group.isdisjoint(ids) for id in ids} - group
        ):
            group |= more
        return group

    def _buzz(self, grip: Grip | None, proxies: Proxies, magnification: float, now: float) -> Pulse | None:
        if grip is None or self._held is None:
            self._before, self._speed = None, 0.0
            return None
        outer, inner = (
            grip.world_from_hand @ grip.hand_from_outer,
            proxies.pose(grip.id) @ grip.part_from_inner,
        )
        if self._before and (seconds := now - self._before[0]) > 0:
            # A part runs on as the hand stops, so speed is forgotten gradually.
            remembered = self._speed * math.exp(-seconds / _SPEED_MEMORY)
            self._speed = max(remembered, math.dist(outer.position, self._before[1]) / seconds)
        self._before = (now, outer.position)
        points = (scale(point, grip.radius) for point in SPRING_POINTS[grip.springs])
        stretch = max(math.dist(outer.apply(point), inner.apply(point)) for point in points)
        pressing = (stretch - _SLACK_SECONDS * self._speed) * magnification - _SLACK
        if pressing <= 0:
            return None
        return Pulse(_FAINTEST + (_STRONGEST - _FAINTEST) * min(pressing / _FULL_STRETCH, 1), _BUZZ)
