"""File formats that other packages add."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from numpy.typing import ArrayLike

from vrworkbench import plugins
from vrworkbench.cad.readers.folder import Folder
from vrworkbench.cad.readers.model import DamagedError, Model, Node, make_mesh
from vrworkbench.errors import InputError, WorkbenchError


@dataclass(frozen=True)
class Solid:
    """One part where it is assembled, z up and in the file's own unit. `faces` are triples of indices."""

    name: str
    vertices: ArrayLike
    faces: ArrayLike
    color: tuple[int, int, int] | None = None  # sRGB, from 0 to 255


# From a file's content. For a faulty file it raises `InputError`, with the place, the cause and the cure.
Loader = Callable[[bytes], Iterable[Solid]]


def read(path: Path, data: bytes, folder: Folder) -> Model:
    name = path.suffix.lower().removeprefix(".")
    loader: Loader = plugins.find(plugins.LOADERS)[name]()
    try:
        parts = [Node(each.name, make_mesh(each.vertices, each.faces, each.color)) for each in loader(data)]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (DamagedError, ValueError):
        raise
    except Exception as error:
        cause = plugins.failure(plugins.origin(plugins.LOADERS, name), error)
        raise WorkbenchError(f"{path}: {cause}") from error
    return Model(Node(children=parts))
