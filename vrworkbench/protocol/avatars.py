"""The commands and events of avatars."""

from vrworkbench.protocol.base import BaseCommand, BaseEvent


class SetAvatars(BaseCommand, frozen=True):
    pass


class AvatarsChanged(BaseEvent, frozen=True):
    pass


AvatarCommand = SetAvatars
AvatarEvent = AvatarsChanged
