"""One person's travel: inputs to commands, and the avatar's reports to a law of force. It has no clock."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from vrworkbench.protocol.avatars import AvatarStruck, DriveAvatar
from vrworkbench.protocol.commands import Command
from vrworkbench.protocol.events import Event
from vrworkbench.proxies.avatars import AvatarProxy, standing_pose
from vrworkbench.proxies.proxies import Proxies
from vrworkbench.scene.avatars import Avatars
from vrworkbench.site.haptics import ForceSettings, TravelSettings
from vrworkbench.tools.inputs import HandInput
from vrworkbench.tools.travel.feedback import Feedback, TravelLaw, slope_factor
from vrworkbench.tools.travel.steering import STILL, WALKING, Pace, Steering, key_pace

_SOONEST_AGAIN, _LATEST_AGAIN = 0.012, 0.15  # seconds between two commands


@dataclass(frozen=True)
class Technique:
    """What may drive, and whether it is felt. A `fixed` pace is the same for the keys and the stylus."""

    keys: bool = True
    stylus: bool = True
    forces: bool = True
    fixed: Pace | None = None


class Traveller:
    """`law` is the force on the stylus in the room, or None for none."""

    def __init__(
        self, settings: TravelSettings, force: ForceSettings, avatars: Avatars, proxies: Proxies
    ) -> None:
        self.technique = Technique()
        self.steering = Steering(settings)
        self.pace = STILL
        self.law: TravelLaw | None = None
        self._feedback = Feedback(settings, force)
        self._avatars = avatars
        self._proxies = proxies
        self._sent = STILL
        self._sent_at = -math.inf
        self._updated_at: float | None = None

    def update(
        self,
        now: float,
        events: Sequence[Event],
        avatar: AvatarProxy,
        stylus: HandInput | None = None,
        keys: Collection[str] = (),
        stick: Pace = STILL,
    ) -> list[Command]:
        """The keys and the stick outrank the stylus while they are in use."""
        technique, steering = self.technique, self.steering
        pushed = steering.update(stylus, now, technique.fixed)
        typed = key_pace(keys, technique.fixed or WALKING) if technique.keys else STILL
        paces = (typed, STILL if technique.fixed else stick, pushed if technique.stylus else STILL)
        self.pace = next((pace for pace in paces if pace != STILL), STILL)
        seconds, self._updated_at = 0.0 if self._updated_at is None else now - self._updated_at, now
        self.law = None
        if avatar.moves and stylus:
            law = self._feel(seconds, events, avatar)
            self.law = law if technique.forces and stylus.pose and steering.recentring is None else None
        return self._commands(now)

    def _feel(self, seconds: float, events: Sequence[Event], avatar: AvatarProxy) -> TravelLaw | None:
        feedback, move, footing = self._feedback, avatar.moves[-1], avatar.footing
        world_from_avatar = standing_pose(move.position, move.heading)
        way = world_from_avatar.turn((self.pace.sideways, self.pace.forward, 0.0))
        slope = slope_factor(footing.ground, way, math.radians(self._avatars.max_slope))
        feedback.advance(seconds, slope, footing.ground and self._effort(footing.ground_part))
        feedback.touch(move.position, footing.walls)
        for event in events:
            if isinstance(event, AvatarStruck) and event.person == avatar.person:
                feedback.strike(event.impulse, self._avatars.mass)
        neutral = self.steering.neutral
        return feedback.law(neutral.position, world_from_avatar, move.velocity) if neutral else None

    def _effort(self, id: int | None) -> float:
        parts = self._proxies.scenery.parts
        return parts[id].effort if id is not None and 0 <= id < len(parts) else 1.0

    def _commands(self, now: float) -> list[Command]:
        """A command lapses by itself, so one that moves the avatar is repeated. A stop never waits."""
        pace, waited = self.pace, now - self._sent_at
        if pace == STILL:
            due = self._sent != STILL
        else:
            due = waited >= (_LATEST_AGAIN if pace == self._sent else _SOONEST_AGAIN)
        if not due:
            return []
        self._sent, self._sent_at = pace, now
        return [DriveAvatar(pace.forward, pace.turn, pace.sideways)]
