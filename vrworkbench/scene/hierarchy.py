"""Which sub-assemblies a part belongs to."""

from collections.abc import Iterable

from vrworkbench.scene.model import Group


class Hierarchy:
    def __init__(self, groups: Iterable[Group]) -> None:
        self.parents = {group.name: group.parent for group in groups}
        self._lineages: dict[str | None, tuple[str, ...]] = {}

    def lineage(self, parent: str | None) -> tuple[str, ...]:
        """The groups from the top down to this one. It stops short at an unknown group, or at a loop."""
        if parent not in self._lineages:
            upward: dict[str, None] = {}
            name = parent
            while name is not None and name in self.parents and name not in upward:
                upward[name], name = None, self.parents[name]
            self._lineages[parent] = tuple(reversed(upward))
        return self._lineages[parent]
