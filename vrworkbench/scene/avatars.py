"""What a scene holds of avatars."""

import msgspec


class Avatars(msgspec.Struct, frozen=True, omit_defaults=True):
    pass
