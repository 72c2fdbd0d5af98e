"""What a scene holds of how the scene is shown."""

import msgspec


class Look(msgspec.Struct, frozen=True, omit_defaults=True):
    pass
