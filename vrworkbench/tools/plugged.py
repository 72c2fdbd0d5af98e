"""What a hand tool from another package extends, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from vrworkbench.spatial.pose import Pose


@dataclass(frozen=True)
class Use:
    """One frame of a grip, in the world frame. `part` is the movable one at the hand or its ray."""

    hand: str
    phase: Literal["pressed", "held", "released"]
    pose: Pose
    part: str | None


class Workspace(Protocol):
    """The scene as this station sees it. What a tool asks for is done by the simulation, for everyone."""

    def parts(self) -> Sequence[str]: ...

    def pose(self, part: str) -> Pose: ...

    def is_frozen(self, part: str) -> bool: ...

    def freeze(self, part: str, frozen: bool = True) -> None: ...

    def send_home(self, part: str) -> None: ...

    def say(self, text: str) -> None:
        """Show a line at this station for a few seconds."""


class Tool(ABC):
    """While it is chosen, a grip works it instead of the springs. It runs in the frame loop, so be quick."""

    @abstractmethod
    def use(self, use: Use, workspace: Workspace) -> None: ...
