"""The commands and events of findings."""

from vrworkbench.protocol.base import BaseCommand, BaseEvent


class SetFindings(BaseCommand, frozen=True):
    pass


class FindingsChanged(BaseEvent, frozen=True):
    pass


FindingCommand = SetFindings
FindingEvent = FindingsChanged
