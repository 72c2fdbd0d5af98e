"""What a station asks of the simulation. Commands are reliable and ordered; poses are in the world frame."""

import msgspec

from vrworkbench.scene.hands import DEFAULT_SPRINGS, Attachment
from vrworkbench.scene.model import AidName, Mate, Part
from vrworkbench.spatial.pose import Pose


class _Command(msgspec.Struct, frozen=True, tag=True, array_like=True):
    pass


class MoveHand(_Command, frozen=True):
    """Move a hand from where it is to `pose`, evenly over `glide` seconds.

    A live hand gives the time since its last sample, which turns samples into smooth motion.
    """

    hand: str
    pose: Pose
    glide: float = 0.0


class Grab(_Command, frozen=True):
    """Take hold, at `pose`, of `part`, or else of the nearest movable part within `reach` metres."""

    hand: str
    pose: Pose
    part: str | None = None
    springs: int = DEFAULT_SPRINGS
    attach: Attachment = "hand"
    reach: float = 0.1


class Release(_Command, frozen=True):
    """Let go. A `gentle` release also stops the part, for a hand that was lost rather than opened."""

    hand: str
    gentle: bool = False


class Relax(_Command, frozen=True):
    """Take the stretch out of a hand's springs without letting go."""

    hand: str


class Freeze(_Command, frozen=True):
    """Hold a part still where it is, or free it again."""

    part: str
    frozen: bool = True


class FreezeHeld(_Command, frozen=True):
    """`Freeze`, for whichever part the hand holds."""

    hand: str
    frozen: bool = True


class AddPart(_Command, frozen=True):
    part: Part


class RemovePart(_Command, frozen=True):
    part: str


class AddMate(_Command, frozen=True):
    mate: Mate


class RemoveMate(_Command, frozen=True):
    mate: str


class Undo(_Command, frozen=True):
    """Take back a person's last move. A hand's person is its name before the first "/", or "" without one."""

    person: str = ""


class Redo(_Command, frozen=True):
    """Make a person's last undone move again."""

    person: str = ""


class SendHome(_Command, frozen=True):
    """Put a part back where the scene starts it."""

    part: str


class SetAid(_Command, frozen=True):
    """Switch the placement aid, for everyone in the scene."""

    aid: AidName


Command = (
    MoveHand
    | Grab
    | Release
    | Relax
    | Freeze
    | FreezeHeld
    | AddPart
    | RemovePart
    | AddMate
    | RemoveMate
    | Undo
    | Redo
    | SendHome
    | SetAid
)
