"""STEP. Open CASCADE tessellates each file alone; references between files are followed here."""

import re
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from vrworkbench.cad.readers import gltf, limits
from vrworkbench.cad.readers.folder import Folder
from vrworkbench.cad.readers.model import DamagedError, Model, Node
from vrworkbench.cad.readers.native import run_native
from vrworkbench.cad.readers.patches import join_patches
from vrworkbench.cad.readers.step_text import SLASH, SUFFIXES, StepText
from vrworkbench.errors import InputError, warn

_SHAPE_KIND = re.compile(r"COMPOUND|COMPSOLID|SOLID|SHELL|FACE|ASSEMBLY|Open CASCADE \w+ translator.*|=>.*")
_FINEST = 0.01  # millimetres between a curved face and its triangles
_TOLERANCE_BY_SIZE = 1e-4


@dataclass(eq=False)
class _File:
    path: Path
    number: int
    metres: float
    names: dict[str, str]
    # A failure matters only if the product turns out to have no geometry of its own.
    references: dict[str, "_File | InputError"] = field(default_factory=dict)
    tree: Node | None = None


def read(path: Path, data: bytes, folder: Folder) -> Model:
    with tempfile.TemporaryDirectory(prefix="vrworkbench-") as name:
        files = _Files(Path(name) / "staged" / "files", folder)
        top = files.add(path, data, ())
        tolerance = max(_FINEST, _TOLERANCE_BY_SIZE * files.size * 1000)
        run_native(
            path, ["step", str(len(files.known)), str(tolerance)], files.place, files.bytes, folder.time_limit
        )
        root = files.tree(top)
    # Open CASCADE returns metres; going back to the file's numbers lets another unit be given to them.
    return Model(Node(children=[root], matrix=np.diag([1 / top.metres] * 3 + [1.0])), top.metres)


class _Files:
    """A STEP file and all that it refers to, each staged under its number."""

    def __init__(self, place: Path, folder: Folder) -> None:
        place.mkdir(parents=True)
        self.place, self._folder = place, folder
        self.known: dict[Path, _File] = {}
        self.bytes, self.size = 0, 0.0

    def add(self, path: Path, data: bytes, above: tuple[Path, ...]) -> _File:
        text = StepText(path, data)
        file = _File(path, len(self.known), text.metres(), text.names)
        self.size = max(self.size, text.rough_size() * file.metres)
        self.bytes += (self.place / f"{file.number}.staged").write_bytes(text.staged().encode())
        self.known[path.resolve()] = file
        limits.check_count(path, len(self.known), limits.MAX_FILES, "files")
        limits.check_count(path, self.bytes, limits.MAX_FILE_BYTES, "bytes of STEP")
        for product, name in text.files.items():
            try:
                file.references[product] = self._follow(path, name, (*above, path.resolve()))
            except InputError as error:
                file.references[product] = error
        return file

    def _follow(self, path: Path, name: str, chain: tuple[Path, ...]) -> _File:
        if not name.lower().endswith(SUFFIXES):
            raise InputError(
                f'{path}: it refers to "{name}", which is not STEP. Export the assembly as one file.'
            )
        target = self._folder.find(path, name)
        limits.check_nesting(path, limits.MAX_NESTING + 1 if target.resolve() in chain else len(chain))
        try:
            return self.known.get(target.resolve()) or self.add(target, self._folder.read(target), chain)
        except DamagedError as error:
            raise InputError(f"{target}: {error}. Export or copy the file again.") from None

    def tree(self, file: _File) -> Node:
        if file.tree is None:
            result = self.place / f"{file.number}.glb"
            if not result.is_file():
                log = (self.place / "log").read_text(errors="replace")
                cause = re.search(r"ERR \w+ *: *([^*\n]+)", log)
                raise InputError(
                    f"{file.path}: Open CASCADE cannot read it "
                    f"({cause[1].strip() if cause else 'it finds no solids or surfaces'}). Export it again."
                )
            file.tree = self._tidy(gltf.read_tree(file.path, result.read_bytes(), self._folder), file)
        return file.tree

    def _tidy(self, node: Node, file: _File) -> Node:
        """Restore names, put in what other files hold, and make solids of loose faces."""
        product = node.name[1:] if node.name.startswith("@") else None
        name = file.names.get(product, "") if product else node.name.replace(SLASH, "/")
        node.name = "" if _SHAPE_KIND.fullmatch(name) else name
        if node.mesh is None and not node.children:
            # A file of one product has no instance to carry its number.
            reference = file.references.get(product or next(iter(file.references), ""))
            if isinstance(reference, InputError):
                raise reference
            if reference:
                whole = self.tree(reference)
                while (
                    whole.mesh is None
                    and len(whole.children) == 1
                    and np.allclose(whole.children[0].matrix, np.eye(4))
                ):
                    whole = whole.children[0]
                node.mesh, node.children = whole.mesh, whole.children
            elif product:
                warn(f'{file.path}: "{node.name}" has no solids or surfaces, and is left out.')
            return node
        instances = [child for child in node.children if child.name.startswith("@")]
        shapes = [child for child in node.children if not child.name.startswith("@")]
        node.children = [self._tidy(child, file) for child in instances]
        node.children += join_patches([self._tidy(child, file) for child in shapes])
        return node
