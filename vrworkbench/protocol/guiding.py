"""The commands and events of guided assembly."""

from vrworkbench.protocol.base import BaseCommand, BaseEvent


class SetGuidance(BaseCommand, frozen=True):
    pass


class GuidanceChanged(BaseEvent, frozen=True):
    pass


GuideCommand = SetGuidance
GuideEvent = GuidanceChanged
