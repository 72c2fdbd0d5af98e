"""A station's copy of the avatars, kept from the simulation's events."""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from vrworkbench.protocol import avatars as told
from vrworkbench.protocol.events import Event, Rejoined
from vrworkbench.protocol.packing import PACKED_POSE, pack_poses, unpack_poses
from vrworkbench.protocol.presence import Sighting
from vrworkbench.protocol.snapshot import STEP_SECONDS
from vrworkbench.scene.avatars import EYE_SHARE, GAITS, Avatars, Playing, Side
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import from_rotation_vector
from vrworkbench.spatial.vectors import ZERO, Vector, add_scaled, subtract

_KEPT = 32
_MOST_STOPPED = 32


def standing_pose(position: Vector, heading: float) -> Pose:
    return Pose(position, from_rotation_vector((0.0, 0.0, heading)))


@dataclass
class AvatarProxy:
    """`moves[-1]` and `footing` are the newest reports. The methods give the state at a step to show."""

    person: str
    character: str
    height: float
    footing: told.FootingChanged
    moves: deque[told.AvatarMoved] = field(default_factory=lambda: deque(maxlen=_KEPT))
    hands: dict[Side, deque[told.HandMoved]] = field(default_factory=dict)
    limbs: deque[told.LimbsMoved] = field(default_factory=lambda: deque(maxlen=_KEPT))
    clips: dict[str, Playing] = field(default_factory=dict)
    stopped: deque[tuple[Playing, int]] = field(default_factory=lambda: deque(maxlen=_MOST_STOPPED))
    controllers: dict[str, int] = field(default_factory=dict)  # the step at which each was switched on

    def pose(self, step: float) -> Pose:
        """world_from_avatar."""
        position, heading, _ = self.place(step)
        return standing_pose(position, heading)

    def eyes(self, step: float) -> Pose:
        """world_from_head, for a first-person view that does not bob."""
        return self.pose(step) @ Pose((0.0, 0.05 * self.height, EYE_SHARE * self.height))

    def place(self, step: float) -> tuple[Vector, float, float]:
        """Position, heading and distance walked. Past the newest report it carries on for a moment."""
        if not self.moves:
            return ZERO, 0.0, 0.0
        earlier, later, share = _around(self.moves, step)
        if earlier is later:
            ahead = min(max(step - later.step, 0.0), 2 * told.REPORT_STEPS) * STEP_SECONDS
            forward = later.velocity[1] * math.cos(later.heading) - later.velocity[0] * math.sin(
                later.heading
            )
            position = add_scaled(later.position, later.velocity, ahead)
            return position, later.heading + later.turn * ahead, later.walked + forward * ahead
        return (
            add_scaled(earlier.position, subtract(later.position, earlier.position), share),
            earlier.heading + math.remainder(later.heading - earlier.heading, math.tau) * share,
            earlier.walked + (later.walked - earlier.walked) * share,
        )

    def hand(self, side: Side, step: float) -> Vector | None:
        """In the avatar's frame; None while the arm follows the clips."""
        if not self.hands.get(side):
            return None
        earlier, later, share = _around(self.hands[side], step)
        if earlier.goal is None or later.goal is None:
            return earlier.goal
        return add_scaled(earlier.goal, subtract(later.goal, earlier.goal), share)

    def limb_poses(self, step: float) -> list[Pose]:
        """world_from_limb, while a physical controller has the body."""
        if not self.limbs:
            return []
        earlier, later, share = _around(self.limbs, step)
        first, second = (
            unpack_poses(np.frombuffer(each.packed_poses, PACKED_POSE)).tolist() for each in (earlier, later)
        )
        return [
            Pose.from_row(a).towards(Pose.from_row(b), share) for a, b in zip(first, second, strict=False)
        ]


class AvatarProxies(dict[str, AvatarProxy]):
    """By person. Give it every event; it is empty until the first catch-up has come."""

    def __init__(self) -> None:
        super().__init__()
        self.added_characters: set[str] = set()
        self.everyone = False  # whether this station draws people who have no body as avatars too
        self.bodiless: dict[str, dict[Sighting, Pose]] = {}  # their heads and hands, in this frame

    def clear(self) -> None:
        super().clear()
        self.added_characters.clear()

    def apply(self, events: Iterable[Event]) -> None:
        for event in events:
            if isinstance(event, Rejoined):
                self.clear()
            elif isinstance(event, told.CharacterAdded):
                self.added_characters.add(event.digest)
            elif isinstance(event, told.AvatarEntered):
                footing = told.FootingChanged(event.person, None)
                self[event.person] = AvatarProxy(event.person, event.character, event.height, footing)
            elif isinstance(event, _OF_ONE) and event.person in self:
                self._apply(self[event.person], event)

    def _apply(self, avatar: AvatarProxy, event: told.AvatarEvent) -> None:
        match event:
            case told.AvatarLeft():
                del self[event.person]
            case told.AvatarMoved():
                avatar.moves.append(event)
            case told.FootingChanged():
                avatar.footing = event
            case told.HandMoved():
                avatar.hands.setdefault(event.side, deque(maxlen=_KEPT)).append(event)
            case told.LimbsMoved() if event.packed_poses:
                avatar.limbs.append(event)
            case told.LimbsMoved():
                avatar.limbs.clear()
            case told.ClipStarted():
                avatar.clips[event.playing.clip] = event.playing
            case told.ClipStopped() if event.clip in avatar.clips:
                avatar.stopped.append((avatar.clips.pop(event.clip), event.step))
            case told.ControllerChanged() if event.on:
                avatar.controllers[event.controller] = event.step
            case told.ControllerChanged():
                avatar.controllers.pop(event.controller, None)


def as_they_start(avatars: Avatars) -> list[Event]:
    """The events that show a scene's or a save's avatars, with no simulation."""
    events: list[Event] = []
    for each in (each for each in avatars.standing if not each.away):
        clips = (Playing(GAITS[0], gait=True), *each.clips)
        events += [
            told.AvatarEntered(each.name, each.character, avatars.height),
            told.AvatarMoved(each.name, 0, each.position, each.heading),
            told.LimbsMoved(each.name, 0, pack_poses(np.reshape(each.limbs, (-1, 7))).tobytes()),
            *(told.ClipStarted(each.name, replace(clip, step=-1000)) for clip in clips),
            *(told.ControllerChanged(each.name, 0, name, True) for name in each.controllers),
        ]
    return events


_OF_ONE = (
    told.AvatarLeft,
    told.AvatarMoved,
    told.FootingChanged,
    told.HandMoved,
    told.LimbsMoved,
    told.ClipStarted,
    told.ClipStopped,
    told.ControllerChanged,
)
_Report = TypeVar("_Report", told.AvatarMoved, told.HandMoved, told.LimbsMoved)


def _around(reports: deque[_Report], step: float) -> tuple[_Report, _Report, float]:
    """After a rest, the movement began one report's time before it was told of, not when the rest did."""
    later = reports[-1]
    for earlier in reversed(reports):
        if earlier.step <= step:
            if earlier is later:
                break
            began = max(earlier.step, later.step - told.REPORT_STEPS)
            return earlier, later, max(step - began, 0.0) / (later.step - began)
        later = earlier
    return later, later, 0.0
