"""The commands and events of interactive objects."""

from vrworkbench.protocol.base import BaseCommand, BaseEvent


class SetObjects(BaseCommand, frozen=True):
    pass


class ObjectsChanged(BaseEvent, frozen=True):
    pass


ObjectCommand = SetObjects
ObjectEvent = ObjectsChanged
