"""Keep what is worked out for two meshes at a pose, for as long as they last. Like pairs share it."""

from collections.abc import Callable
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

from vrworkbench.geometry.mesh import Mesh
from vrworkbench.spatial.pose import Pose

_MOST_KEPT = 64

T = TypeVar("T")


class PairMemo(Generic[T]):
    def __init__(self) -> None:
        self._known: WeakKeyDictionary[Mesh, WeakKeyDictionary[Mesh, dict[object, T]]] = WeakKeyDictionary()

    def get(self, meshes: tuple[Mesh, Mesh], pose: Pose, key: object, make: Callable[[Pose], T]) -> T:
        """`make` is given a rounded pose, so that what it finds does not depend on which pair came first."""
        known = self._known.setdefault(meshes[0], WeakKeyDictionary()).setdefault(meshes[1], {})
        row = tuple(round(value, 8) + 0.0 for value in pose.row())
        if (key, row) not in known:
            if len(known) == _MOST_KEPT:
                known.clear()
            known[key, row] = make(Pose.from_row(row))
        return known[key, row]
