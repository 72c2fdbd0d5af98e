"""STEP and IGES, tessellated by Open CASCADE."""

import re
import tempfile
import zlib
from collections import Counter
from pathlib import Path

import numpy as np

from vrworkbench.cad.readers import gltf, limits
from vrworkbench.cad.readers.archive import Archive, allowed_expansion, check_expansion
from vrworkbench.cad.readers.folder import Folder
from vrworkbench.cad.readers.model import DamagedError, Model, Node
from vrworkbench.cad.readers.native import run_native
from vrworkbench.cad.readers.patches import join_patches
from vrworkbench.cad.readers.text import decode
from vrworkbench.errors import warn

STEP_SUFFIXES = (".step", ".stp", ".p21", ".stpz")

_SLASH = "%2F%"  # stands in for every slash in a staged file, which then cannot name a path
_TEXT = r"'(?:[^']++|'')*+'"
_ARGUMENTS = rf"((?:[^';]++|{_TEXT})*+);"
_COMMENT = re.compile(r"((?:[^'/]++|'[^']*+'|/(?!\*))*+)(?:/\*.*?(?:\*/|$))?", re.DOTALL)
_DOCUMENT = re.compile(
    rf"(DOCUMENT_FILE|DOCUMENT|APPLIED_EXTERNAL_IDENTIFICATION_ASSIGNMENT)\s*\({_ARGUMENTS}"
)
_STRUCTURE = re.compile(
    r"#(\d+)\s*=\s*(PRODUCT|PRODUCT_DEFINITION(?:_FORMATION)?(?:_WITH_[A-Z_]+)?|NEXT_ASSEMBLY_USAGE_OCCURRENCE)"
    rf"\s*\({_ARGUMENTS}"
)
_POINT = re.compile(r"CARTESIAN_POINT\s*\(\s*'[^']*'\s*,\s*\(([^,()]+),([^,()]+),([^,()]+)\)")
_PREFIXES = {"$": 1.0, ".MILLI.": 1e-3, ".CENTI.": 1e-2, ".DECI.": 0.1, ".MICRO.": 1e-6, ".KILO.": 1e3}
_NAMED_UNITS = {
    "IN": 0.0254,
    "FO": 0.3048,
    "FT": 0.3048,
    "FE": 0.3048,
    "MILLI": 1e-3,
    "MM": 1e-3,
    "CENTI": 1e-2,
    "MET": 1.0,
}
_IGES_UNITS = {1: 0.0254, 2: 1e-3, 4: 0.3048, 5: 1609.344, 6: 1.0, 7: 1e3, 8: 2.54e-5, 9: 1e-6, 10: 1e-2}
_SHAPE_KIND = re.compile(r"COMPOUND|COMPSOLID|SOLID|SHELL|FACE|ASSEMBLY|Open CASCADE \w+ translator.*|=>.*|")
_FINEST = 0.01  # millimetres between a curved face and its triangles
_TOLERANCE_BY_SIZE = 1e-4


def read_step(path: Path, data: bytes, folder: Folder) -> Model:
    with tempfile.TemporaryDirectory(prefix="vrworkbench-") as name:
        stage = _Stage(Path(name) / "staged" / "files", folder)
        staged = stage.add(path, data, ())
        tolerance = max(_FINEST, _TOLERANCE_BY_SIZE * stage.size * 1000)
        run_native(
            path, ["step", staged, "out.glb", str(tolerance)], stage.place, stage.bytes, folder.time_limit
        )
        root = gltf.read_tree(path, (stage.place / "out.glb").read_bytes(), folder, name_by_mesh=True)
    return _in_own_unit(_tidy(root), stage.metres)


def read_iges(path: Path, data: bytes, folder: Folder) -> Model:
    lines = [line.rstrip() for line in decode(data).split("\n") if line.strip()]
    if len(lines) == 1:
        lines = re.findall(".{80}", lines[0])
    if not lines or lines[0][72:73] not in ("S", "G"):
        raise DamagedError("it is not IGES in the usual form of 80 columns")
    if lines[-1][72:73] != "T":
        raise DamagedError(f"it is cut short: line {len(lines):,} is its last, with no terminate section")
    with tempfile.TemporaryDirectory(prefix="vrworkbench-") as name:
        scratch = Path(name)
        (scratch / "in.igs").write_bytes("\n".join([*lines, ""]).encode("cp1252", "replace"))
        run_native(
            path, ["iges", "in.igs", "out.glb", str(2 * _FINEST)], scratch, len(data), folder.time_limit
        )
        root = gltf.read_tree(path, (scratch / "out.glb").read_bytes(), folder, name_by_mesh=True)
    return _in_own_unit(_tidy(root), _iges_unit("".join(line[:72] for line in lines if line[72:73] == "G")))


def _in_own_unit(root: Node, metres: float) -> Model:
    """Open CASCADE returns metres; going back to the file's numbers lets another unit be given to them."""
    return Model(Node(children=[root], matrix=np.diag([1 / metres] * 3 + [1.0])), metres)


def _tidy(node: Node) -> Node:
    """Restore names, and make solids of the faces that arrive as a node each."""
    node.name = "" if _SHAPE_KIND.fullmatch(node.name) else node.name.replace(_SLASH, "/")
    children = [_tidy(child) for child in node.children]
    names = Counter(child.name for child in children)
    loose = [child for child in children if not child.name or len(names) == 1]
    node.children = [child for child in children if child.name and len(names) > 1] + join_patches(loose)
    return node


def _iges_unit(header: str) -> float:
    fields, start = [], 0
    delimiter = header[2] if header.startswith("1H") else ","
    while len(fields) < 15 and start < len(header):
        text = re.match(r"\s*(\d+)H", header[start:])
        end = header.find(delimiter, start + (text.end() + int(text[1]) if text else 0))
        end = len(header) if end < 0 else end
        fields.append(header[start:end].strip())
        start = end + 1
    return _IGES_UNITS.get(int(fields[13] or 1), 1e-3) if len(fields) > 13 and fields[13].isdigit() else 1e-3


class _Stage:
    """Copies of a STEP file and those it refers to, rewritten so that they can refer only to each other."""

    def __init__(self, place: Path, folder: Folder) -> None:
        place.mkdir(parents=True)
        self.place, self._folder = place, folder
        self._staged: dict[Path, str] = {}
        self.bytes, self.size, self.metres = 0, 0.0, 1e-3

    def add(self, path: Path, data: bytes, above: tuple[Path, ...]) -> str:
        self._staged[path.resolve()] = name = f"{len(self._staged)}.stp"
        limits.check_count(path, len(self._staged), limits.MAX_FILES, "files")
        text = _statements(path, data)
        self.bytes += len(text)
        limits.check_count(path, self.bytes, limits.MAX_FILE_BYTES, "bytes of STEP")
        metres = _step_unit(text)
        self.metres = self.metres if above else metres
        self.size = max(self.size, _rough_size(text) * metres)
        chain = (*above, path.resolve())
        text = _DOCUMENT.sub(lambda found: self._redirect(found, path, chain), _name_instances(path, text))
        text = re.sub(r"/|\\\\(?!X)|\\X\\(?:2F|5C)", _SLASH, text, flags=re.IGNORECASE)
        text = re.sub(r"\\X[24]\\[0-9A-Fa-f]+", _without_coded_slashes, text)
        (self.place / name).write_text(text.replace(";#", ";\n#"), encoding="utf-8")
        return name

    def _redirect(self, entity: re.Match[str], path: Path, chain: tuple[Path, ...]) -> str:
        def staged(quoted: re.Match[str]) -> str:
            name = _unquoted(quoted[0])
            if not name.lower().endswith(STEP_SUFFIXES):
                if entity[1] == "DOCUMENT_FILE" and re.search(r"\w\.\w{2,10}$", name):
                    warn(f'{path}: it refers to "{name}", which is not STEP and is left out.')
                return quoted[0]
            target = self._folder.find(path, name)
            if target.resolve() == chain[-1]:
                return "''"
            limits.check_nesting(path, limits.MAX_NESTING + 1 if target.resolve() in chain else len(chain))
            if target.resolve() not in self._staged:
                try:
                    self.add(target, self._folder.read(target), chain)
                except DamagedError as error:
                    raise DamagedError(f'it refers to "{name}", and {error}') from None
            return f"'{self._staged[target.resolve()]}'"

        return re.sub(_TEXT, staged, entity[0])


def _statements(path: Path, data: bytes) -> str:
    """The file's text, unpacked if need be, without comments or line ends."""
    if data.startswith(b"\x1f\x8b"):
        packed, data = len(data), zlib.decompressobj(31).decompress(data, allowed_expansion(len(data)) + 1)
        check_expansion(path, packed, len(data))
    elif data.startswith(b"PK"):
        archive = Archive(path, data)
        data = archive.read(
            next((name for name in archive.names if name.endswith(STEP_SUFFIXES)), "ISO-10303.p21")
        )
    text = decode(data)
    lines = text.count("\n") + 1
    text = _COMMENT.sub(r"\1", text).replace("\n", "").strip()
    if not text.upper().startswith("ISO-10303-21"):
        raise DamagedError('it is not STEP, which begins "ISO-10303-21"')
    if "END-ISO-10303-21" not in text:
        raise DamagedError(f'it is cut short: line {lines:,} is its last, with no "END-ISO-10303-21"')
    return text


def _without_coded_slashes(run: re.Match[str]) -> str:
    digits = re.findall("....", run[0][4:])
    return run[0][:4] + "".join("2215" if code.upper() in ("002F", "005C") else code for code in digits)


def _unquoted(text: str) -> str:
    text = text[1:-1].replace("''", "'")
    text = re.sub(
        r"\\X2\\((?:[0-9A-F]{4})+)\\X0\\",
        lambda run: bytes.fromhex(run[1]).decode("utf-16-be", "replace"),
        text,
    )
    return (
        re.sub(r"\\X\\([0-9A-F]{2})", lambda code: chr(int(code[1], 16)), text).replace("\\\\", "\\").strip()
    )


def _name_instances(path: Path, text: str) -> str:
    """Give each instance its product's name in place of `NAUO3`, and refuse a tree past the limits."""
    names: dict[str, str] = {}
    owners: dict[str, str] = {}
    below: dict[str, list[str]] = {}
    for number, kind, arguments in _STRUCTURE.findall(text):
        links = re.findall(r"#(\d+)", re.sub(_TEXT, "", arguments))
        if kind == "PRODUCT":
            given = re.findall(_TEXT, arguments)[:2]
            names[number] = next((name for name in reversed(given) if name.strip("' ")), "''")
        elif kind.startswith("PRODUCT") and links:
            owners[number] = links[0]
        elif len(links) > 1:
            below.setdefault(links[0], []).append(links[1])
    totals: dict[str, int] = {}

    def count(definition: str, depth: int) -> int:
        limits.check_nesting(path, depth)
        if definition not in totals:
            totals[definition] = sum(count(child, depth + 1) for child in below.get(definition, ())) or 1
        return totals[definition]

    limits.check_count(path, max((count(top, 0) for top in below), default=0), limits.MAX_PARTS, "parts")

    def renamed(entity: re.Match[str]) -> str:
        links = re.findall(r"#(\d+)", re.sub(_TEXT, "", entity[3]))
        name = names.get(owners.get(owners.get(links[1], ""), "")) if len(links) > 1 else None
        if not entity[2].startswith("NEXT") or not name:
            return entity[0]
        return f"#{entity[1]}={entity[2]}('{entity[1]}',{name},'',#{links[0]},#{links[1]},$);"

    return _STRUCTURE.sub(renamed, text)


def _step_unit(text: str) -> float:
    """The length unit that most of the file's geometry is in."""
    units = {}
    for found in re.finditer(r"LENGTH_UNIT\s*\(\s*\)", text):
        start = text.rfind(";", 0, found.start()) + 1
        statement = text[start : text.find(";", start)].upper().replace(" ", "")
        named = re.search(r"CONVERSION_BASED_UNIT\('(\w+)", statement)
        prefix = re.search(r"SI_UNIT\(([^,]+),", statement)
        metres = next(
            (size for name, size in _NAMED_UNITS.items() if named and named[1].startswith(name)), None
        )
        units[statement.partition("=")[0]] = metres or _PREFIXES.get(prefix[1] if prefix else "", 1e-3)
    contexts = "".join(re.findall(r"GLOBAL_UNIT_ASSIGNED_CONTEXT\s*\(([^)]*)\)", text))
    used = Counter(units[link] for link in re.findall(r"#\d+", contexts) if link in units)
    return used.most_common(1)[0][0] if used else 1e-3


def _rough_size(text: str) -> float:
    """The span of most of the file's points, which leaves out far-off construction geometry."""
    stride = max(len(text) // 50, 100_000)
    rows = [
        row for start in range(0, len(text), stride) for row in _POINT.findall(text, start, start + 100_000)
    ]
    try:
        points = np.array(rows, dtype=float).reshape(-1, 3)
    except ValueError:
        raise DamagedError("a CARTESIAN_POINT has a coordinate that is not a number") from None
    if not np.isfinite(points).all():
        raise DamagedError("a CARTESIAN_POINT has a coordinate that is infinite or not a number (NaN)")
    return float(np.ptp(np.percentile(points, (10, 90), axis=0), axis=0).max()) if len(points) else 0.0
