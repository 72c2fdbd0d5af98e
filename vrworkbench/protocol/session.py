"""The messages that cross a socket. Local and remote stations send the same ones; a role says which count."""

from typing import Annotated, Literal

import msgspec

from vrworkbench.protocol.commands import Command
from vrworkbench.protocol.events import Event
from vrworkbench.protocol.motion import Motion
from vrworkbench.protocol.moves import Moves
from vrworkbench.protocol.presence import Presence
from vrworkbench.scene.model import Scene

# Raise it with any change to a message, a command or an event. `Hello` and `Describe` must go on starting
# with it, and `Refused` must never change, so that any two releases can explain a mismatch.
PROTOCOL = 10

Role = Literal["owner", "guest", "watcher"]
_Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]
_Seconds = Annotated[float, msgspec.Meta(ge=-1e12, le=1e12)]
_FEW = msgspec.Meta(max_length=15)
_Word = Annotated[str, msgspec.Meta(max_length=200)]


class _Message(msgspec.Struct, frozen=True, tag=True, array_like=True):
    pass


class Endpoint(msgspec.Struct, frozen=True):
    """Where to listen. With a `secret`, only the holders of the public keys in `roles` get in."""

    endpoint: str
    secret: str = ""
    roles: dict[str, Role] = {}


class Companion(msgspec.Struct, frozen=True, array_like=True):
    """A further person at a station. The hands that no companion has are the first person's."""

    name: _Word
    hands: Annotated[tuple[_Word, ...], msgspec.Meta(max_length=64)] = ()


class Hello(_Message, frozen=True):
    """Enter the scene. A station that comes back with the same `token` is the same person."""

    protocol: int
    name: _Word = ""
    token: _Word = ""
    companions: Annotated[tuple[Companion, ...], _FEW] = ()


class Describe(_Message, frozen=True):
    protocol: int


class Fetch(_Message, frozen=True):
    digest: _Word
    offset: _Count


class Commands(_Message, frozen=True):
    """Commands for one step. `sent` is on the station's own clock.

    Those that hold a `Lasting` command have a `number`, from 1, so that each is carried out once and in turn.
    `again` marks the first that is sent again after a `Welcome`.
    """

    sent: _Seconds
    commands: list[Command]
    number: _Count = 0
    again: bool = False


class Heartbeat(_Message, frozen=True):
    """The station is alive, and has read `received` messages since its welcome.

    With `asked`, it wants an `Echo`. One that is `pacing` a script wants snapshots even while nothing moves.
    """

    received: _Count
    asked: _Seconds | None = None
    pacing: bool = False


class Show(_Message, frozen=True):
    presence: Presence
    companions: Annotated[tuple[Presence, ...], _FEW] = ()


class Goodbye(_Message, frozen=True):
    pass


class Supervise(_Message, frozen=True):
    """An owner's: send a `Checkpoint` now and whenever the state changes, and every `Report`."""


class SendState(_Message, frozen=True):
    """An owner's: send one `Checkpoint`."""


class Listen(_Message, frozen=True):
    """An owner's: let others in."""

    door: Endpoint


class Stop(_Message, frozen=True):
    """An owner's: end the session. With no `farewell`, guests wait, and find the next one at this door."""

    farewell: bool = True


OwnerMessage = Supervise | SendState | Listen | Stop
StationMessage = Hello | Describe | Fetch | Commands | Moves | Heartbeat | Show | Goodbye | OwnerMessage


class Welcome(_Message, frozen=True):
    """`events` lead from the scene as described to the present. `done` is as in `Checkpoint`."""

    person: str
    role: Role
    events: list[Event]
    companions: tuple[str, ...] = ()  # their names here
    done: int = 0
    session: str = ""  # it changes with the scene, and not with a restart


class UnknownPeer(_Message, frozen=True):
    """The host does not know this station, which should say `Hello` again."""


class Refused(_Message, frozen=True):
    reason: str


class Closed(_Message, frozen=True):
    """The host has ended the session."""


class Description(_Message, frozen=True):
    """The scene, with each mesh named by the digest of its content."""

    scene: Scene
    role: Role
    session: str = ""


class Chunk(_Message, frozen=True):
    digest: str
    offset: _Count
    size: _Count  # of the whole mesh
    content: bytes


class Events(_Message, frozen=True):
    events: list[Event]


class Exact(_Message, frozen=True):
    """A snapshot as it is, for a local station. A remote one gets `Motion` instead."""

    snapshot: msgspec.Raw  # a `Snapshot`, left undecoded, since most are overtaken before a frame


class Echo(_Message, frozen=True):
    """By `step`, every command sent before the `Heartbeat` had been carried out."""

    asked: float
    step: int


class People(_Message, frozen=True):
    """The other people who have come, moved or (with None) left."""

    people: dict[str, Presence | None]


class Checkpoint(_Message, frozen=True):
    """A `SceneState` as JSON. `touched` is whether anyone has worked on it since this process began.

    It is the state after so many `edits`, and after each station's numbered commands up to that in `done`.
    """

    state: bytes
    touched: bool
    edits: int = 0
    done: dict[str, int] = {}


class Listening(_Message, frozen=True):
    endpoint: str


class Report(_Message, frozen=True):
    """A line for the host's terminal."""

    text: str
    warning: bool = False


HostMessage = (
    Welcome
    | UnknownPeer
    | Refused
    | Closed
    | Description
    | Chunk
    | Events
    | Exact
    | Motion
    | Echo
    | People
    | Checkpoint
    | Listening
    | Report
)
