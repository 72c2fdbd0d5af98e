"""The commands and events of how the scene is shown."""

from vrworkbench.protocol.base import BaseCommand, BaseEvent


class SetLook(BaseCommand, frozen=True):
    pass


class LookChanged(BaseEvent, frozen=True):
    pass


LookCommand = SetLook
LookEvent = LookChanged
