"""What a scene holds of guided assembly."""

import msgspec


class Guidance(msgspec.Struct, frozen=True, omit_defaults=True):
    pass
