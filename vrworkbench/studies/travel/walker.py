"""A simulated participant, who steers along the route by what they saw a moment ago.

They press keys or hold a stylus, and all else is the product's own: steering, feedback and force fields.
"""

import math
import random
from collections import deque
from collections.abc import Sequence

from vrworkbench.protocol.avatars import AvatarMoved
from vrworkbench.protocol.commands import Command
from vrworkbench.site.haptics import ForceSettings, TravelSettings
from vrworkbench.spatial.pose import IDENTITY, Pose
from vrworkbench.spatial.rotations import from_rotation_vector
from vrworkbench.studies.kind import Participant, Seen
from vrworkbench.studies.travel.walk import Walk
from vrworkbench.tools.inputs import HandInput
from vrworkbench.tools.travel.traveller import Traveller
from vrworkbench.tracking.emulators.phantom import SERVO_SECONDS, HeldStylus
from vrworkbench.tracking.forces.shaping import Shaper
from vrworkbench.tracking.vrpn.messages import ForceField

_HALTING_ERROR = math.radians(55)  # further off course than this, they turn on the spot
_TWIST = math.radians(22)
_TURNS_TO_A_FIELD = 8
_LONGEST_FRAME = 0.1


class Walker(Participant):
    def __init__(self, walk: Walk, person: random.Random, luck: random.Random) -> None:
        walk.simulated = True
        self._walk, self._luck = walk, luck
        self._reaction = person.uniform(0.15, 0.28)
        self._tolerance = math.radians(person.uniform(7, 13))
        self._wrist = person.uniform(0.08, 0.18)  # seconds in which a twist is two thirds done
        self._push = person.uniform(0.02, 0.035)
        self._passing = person.uniform(0.6, 1.0)  # how near they come to a turn before they make it
        self._allowance = person.uniform(0.6, 1.0)
        self._route = deque(walk.course.route[1:])
        self._sights: deque[tuple[float, AvatarMoved, float]] = deque()  # each with the turn made after it
        self._keys: set[str] = set()
        self._misjudged = self._twist = 0.0
        self._acted_at: float | None = None
        self._traveller: Traveller | None = None
        self._stylus, self._shaper = HeldStylus(), Shaper(ForceSettings())

    def act(self, seen: Seen) -> Sequence[Command]:
        walk, avatar = self._walk, self._walk.avatar
        walk.eager = True
        if avatar is None or not walk.going:
            return ()
        seconds = min(seen.now - (self._acted_at or seen.now), _LONGEST_FRAME)
        self._acted_at = seen.now
        if self._traveller is None:
            self._traveller = Traveller(TravelSettings(), ForceSettings(), walk.scene.avatars, seen.proxies)
            self._traveller.technique, self._traveller.steering.neutral = walk.technique, IDENTITY
        self._sights.append((seen.now, avatar.moves[-1], self._traveller.pace.turn * seconds))
        while self._sights and seen.now - self._sights[0][0] >= self._reaction:
            self._decide(self._sights.popleft()[1], seconds)
        stylus = self._hold(self._traveller, seconds) if walk.technique.stylus else None
        return self._traveller.update(seen.now, seen.events, avatar, stylus, self._keys)

    def _decide(self, sight: AvatarMoved, seconds: float) -> None:
        """They allow for most of the turn that they have not yet seen, and misjudge a little."""
        x, y, _ = sight.position
        if len(self._route) > 1 and math.dist((x, y), self._route[0]) < self._passing:
            self._route.popleft()
        self._misjudged += self._luck.gauss(0, 0.08) * math.sqrt(seconds) - self._misjudged * seconds
        heading = sight.heading + self._allowance * sum(turn for _, _, turn in self._sights) + self._misjudged
        error = math.remainder(math.atan2(x - self._route[0][0], self._route[0][1] - y) - heading, math.tau)
        turn = "left" if error > 0 else "right"
        turning = abs(error) > (self._tolerance / 3 if turn in self._keys else self._tolerance)
        self._keys = ({turn} if turning else set()) | ({"up"} if abs(error) < _HALTING_ERROR else set())

    def _hold(self, traveller: Traveller, seconds: float) -> HandInput:
        """The hand does what the fingers would on the keys, but takes time and yields to the forces."""
        keys, stylus = self._keys, self._stylus
        twist = _TWIST * (("left" in keys) - ("right" in keys))
        self._twist += (twist - self._twist) * (1 - math.exp(-seconds / self._wrist))
        aim, step = (0.0, self._push * ("up" in keys), 0.0), _TURNS_TO_A_FIELD * SERVO_SECONDS
        for _ in range(round(seconds / step)):
            field = self._shaper.next(traveller.law, stylus.position, step) if traveller.law else None
            stylus.advance(aim, field or ForceField(), _TURNS_TO_A_FIELD)
        return HandInput("stylus", Pose(stylus.position, from_rotation_vector((0.0, 0.0, self._twist))))
