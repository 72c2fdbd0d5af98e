"""The station's part in interactive objects."""

from collections.abc import Sequence

from vrworkbench.station.add_ons import AddOn
from vrworkbench.station.kit import Kit


def add_ons(kit: Kit) -> Sequence[AddOn]:
    return ()
