"""What a scene holds of interactive objects."""

import msgspec


class Objects(msgspec.Struct, frozen=True, omit_defaults=True):
    pass
