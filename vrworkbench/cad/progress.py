"""Progress lines for loops that may take a while."""

import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

from vrworkbench.errors import LOG

_Item = TypeVar("_Item")
_SECONDS = 2.0


def counted(items: Sequence[_Item], doing: str, what: str) -> Iterator[_Item]:
    """The items, with a line at the start and another every few seconds."""
    LOG.info("%s: %s %s", doing, f"{len(items):,}", what)
    last = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - last > _SECONDS:
            LOG.info("%s: %s of %s %s", doing, f"{done:,}", f"{len(items):,}", what)
            last = time.monotonic()
        yield item
