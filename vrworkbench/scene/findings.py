"""What a scene holds of findings."""

import msgspec


class Findings(msgspec.Struct, frozen=True, omit_defaults=True):
    pass
