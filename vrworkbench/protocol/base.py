"""What all commands, and all events, have in common. A class's name is its tag on the wire."""

from typing import ClassVar

import msgspec


class BaseCommand(msgspec.Struct, frozen=True, tag=True, array_like=True):
    """The host writes the sender's name into a field `person`, and before the name in a field `hand`."""

    for_guests: ClassVar[bool] = False
    frequent: ClassVar[bool] = False  # sent every frame, so it is cheap and never answered with a notice


class BaseEvent(msgspec.Struct, frozen=True, tag=True, array_like=True):
    pass
