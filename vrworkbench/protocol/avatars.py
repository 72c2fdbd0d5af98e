"""The commands and events of avatars. A person has at most one, which goes by that person's name.

An avatar's frame has its origin between its feet, y forward and z up. Its heading is in radians,
anticlockwise seen from above, and 0 when it faces the world's +y. No joint's angle is ever sent: each
station poses the skeleton itself, from the clips that are playing and from where the hands are.
"""

from vrworkbench.protocol.base import BaseCommand, BaseEvent
from vrworkbench.scene.avatars import Playing, Side
from vrworkbench.spatial.vectors import Vector

REPORT_STEPS = 16  # between two reports of an avatar that is moving
MAX_SPEED = 6.0  # metres a second; faster commands are slowed to this
MAX_TURN_RATE = 6.3  # radians a second
MAX_DRIVE_SECONDS = 600.0
PIECE_BYTES = 2**16
NO_ROOM = "This scene has as many characters as it can take. Wear one that it has."


class EnterAvatar(BaseCommand, frozen=True):
    """Get a body, or change its looks. `character` is a scene's name for one, a digest, or "" for default."""

    for_guests = True

    character: str = ""
    person: str = ""


class LeaveAvatar(BaseCommand, frozen=True):
    for_guests = True

    person: str = ""


class DismissAvatar(BaseCommand, frozen=True):
    """The host takes away somebody else's avatar."""

    avatar: str


class DriveAvatar(BaseCommand, frozen=True):
    """Walk at these speeds, in metres and radians a second. Positive is forward, to the left, to the right.

    The avatar stops after `lasts` seconds unless told again, so a station that stalls leaves none walking.
    """

    for_guests = frequent = True

    forward: float
    turn: float = 0.0
    sideways: float = 0.0
    lasts: float = 0.5
    person: str = ""


class PlaceAvatar(BaseCommand, frozen=True):
    """Stand at the nearest free spot to `position`, or else to the scene's start."""

    for_guests = True

    position: Vector | None = None
    heading: float = 0.0
    person: str = ""


class ReachWith(BaseCommand, frozen=True):
    """Drive a hand by force towards `goal`, in the avatar's frame. None gives the arm back to the clips."""

    for_guests = frequent = True

    goal: Vector | None
    side: Side = "right"
    person: str = ""


class PlayClip(BaseCommand, frozen=True):
    """Fade a clip in over the gait. One that does not `loop` stops by itself."""

    for_guests = True

    clip: str
    loop: bool = False
    weight: float = 1.0
    speed: float = 1.0
    person: str = ""


class StopClip(BaseCommand, frozen=True):
    for_guests = True

    clip: str
    person: str = ""


class SetController(BaseCommand, frozen=True):
    """Switch an animation controller, such as "ragdoll" or "balance", on or off."""

    for_guests = True

    controller: str
    on: bool = True
    person: str = ""


class SendCharacter(BaseCommand, frozen=True):
    """The next piece of a packed character of `size` bytes. The host takes it in, beside the step."""

    for_guests = True

    digest: str
    size: int
    offset: int
    piece: bytes
    person: str = ""


class AddCharacter(BaseCommand, frozen=True):
    """The host has checked a character that was sent, and has it in its cache."""

    digest: str


class CharacterAdded(BaseEvent, frozen=True):
    """A character that the opening scene lacks. Stations fetch it by its digest, as they do meshes."""

    digest: str


class AvatarEntered(BaseEvent, frozen=True):
    """It starts afresh, with no clip playing. An `AvatarMoved` follows."""

    person: str
    character: str
    height: float


class AvatarLeft(BaseEvent, frozen=True):
    person: str


class AvatarMoved(BaseEvent, frozen=True):
    """Where its feet are after `step` steps. The last report of a movement has no velocity and no turn.

    `walked` adds up the metres that it has gone, backwards counting less, and so paces the gait.
    """

    person: str
    step: int
    position: Vector
    heading: float
    velocity: Vector = (0.0, 0.0, 0.0)
    turn: float = 0.0
    walked: float = 0.0


class FootingChanged(BaseEvent, frozen=True):
    """What its body touches, with unit normals in the world frame that point towards the body.

    `ground` is None in the air. `ground_part` is an id, or None on the floor that only avatars have.
    `walls` are upright faces and slopes too steep to climb; `wall_parts` has an id for each, or None for
    another avatar.
    """

    person: str
    ground: Vector | None
    ground_part: int | None = None
    walls: tuple[Vector, ...] = ()
    wall_parts: tuple[int | None, ...] = ()


class AvatarStruck(BaseEvent, frozen=True):
    """A moving part, or else another avatar, hit its body. `impulse` is in newton seconds, world frame."""

    person: str
    impulse: Vector
    part: int | None = None


class HandMoved(BaseEvent, frozen=True):
    """Where the physical hand has got to, in the avatar's frame: the goal of the arm's inverse kinematics."""

    person: str
    step: int
    side: Side
    goal: Vector | None


class ClipStarted(BaseEvent, frozen=True):
    person: str
    playing: Playing


class ClipStopped(BaseEvent, frozen=True):
    person: str
    step: int
    clip: str


class ControllerChanged(BaseEvent, frozen=True):
    person: str
    step: int
    controller: str
    on: bool


class LimbsMoved(BaseEvent, frozen=True):
    """A ragdoll's limbs are falling bodies, so their poses are sent as parts' are, until they rest."""

    person: str
    step: int
    packed_poses: bytes


AvatarCommand = (
    EnterAvatar
    | LeaveAvatar
    | DismissAvatar
    | DriveAvatar
    | PlaceAvatar
    | ReachWith
    | PlayClip
    | StopClip
    | SetController
    | SendCharacter
    | AddCharacter
)
AvatarEvent = (
    CharacterAdded
    | AvatarEntered
    | AvatarLeft
    | AvatarMoved
    | FootingChanged
    | AvatarStruck
    | HandMoved
    | ClipStarted
    | ClipStopped
    | ControllerChanged
    | LimbsMoved
)
