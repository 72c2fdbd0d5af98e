"""What is read from a STEP file's own text: its products, the files they refer to, and its unit."""

import re
import zlib
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from vrworkbench.cad.readers import limits
from vrworkbench.cad.readers.archive import Archive, allowed_expansion, check_expansion
from vrworkbench.cad.readers.model import DamagedError
from vrworkbench.cad.readers.text import decode

SUFFIXES = (".step", ".stp", ".p21", ".stpz")
SLASH = "%2F%"

_TEXT = re.compile(r"'(?:[^']++|'')*+'")
_COMMENT = re.compile(r"((?:[^'/]++|'[^']*+'|/(?!\*))*+)(?:/\*.*?(?:\*/|$))?", re.DOTALL)
_INSTANCE = "NEXT_ASSEMBLY_USAGE_OCCURRENCE"
_STRUCTURE = re.compile(
    rf"#(\d+)\s*=\s*(PRODUCT|PRODUCT_DEFINITION(?:_FORMATION)?(?:_WITH_[A-Z_]+)?|{_INSTANCE}|DOCUMENT[A-Z_]*"
    r"|APPLIED_(?:DOCUMENT_REFERENCE|EXTERNAL_IDENTIFICATION_ASSIGNMENT))"
    rf"\s*\(((?:[^';]++|{_TEXT.pattern})*+);"
)
_POINT = re.compile(r"CARTESIAN_POINT\s*\(\s*'[^']*'\s*,\s*\(([^,()]+),([^,()]+),([^,()]+)\)")
_FILE_NAME = re.compile(r".+\.[A-Za-z]\w{1,10}")
_PREFIXES = {"$": 1.0, ".MILLI.": 1e-3, ".CENTI.": 1e-2, ".DECI.": 0.1, ".MICRO.": 1e-6, ".KILO.": 1e3}
_NAMED_UNITS = {"IN": 0.0254, "F": 0.3048, "MILLI": 1e-3, "MM": 1e-3, "CENTI": 1e-2, "CM": 1e-2, "MET": 1.0}


class StepText:
    """Products are known by the number of their PRODUCT_DEFINITION."""

    def __init__(self, path: Path, data: bytes) -> None:
        self._text = _statements(path, data)
        self.names: dict[str, str] = {}
        self.files: dict[str, str] = {}  # where a product's geometry is kept, if not here
        self._read_structure(path)

    def _read_structure(self, path: Path) -> None:
        names: dict[str, str] = {}
        owners: dict[str, str] = {}  # of a definition its version, and of a version its product
        below: dict[str, list[str]] = defaultdict(list)
        documents: dict[str, list[str]] = defaultdict(list)  # from anything, a step towards its file
        files: dict[str, str] = {}
        for number, kind, arguments in _STRUCTURE.findall(self._text):
            texts, links = [_unquoted(text) for text in _TEXT.findall(arguments)], _links(arguments)
            file = next((text for text in texts if _FILE_NAME.fullmatch(text)), None)
            if kind == "PRODUCT":
                names[number] = next(filter(None, reversed(texts[:2])), "")
            elif kind.startswith("PRODUCT") and links:
                owners[number] = links[0]
                documents[number] += links[2:]
                documents[links[0]] += links[2:]
            elif kind == _INSTANCE and len(links) > 1:
                below[links[0]].append(links[1])
            elif kind == "DOCUMENT_PRODUCT_EQUIVALENCE" and len(links) > 1:
                documents[links[0]].append(links[1])
            elif kind == "APPLIED_DOCUMENT_REFERENCE":
                for item in links[1:]:
                    documents[item].append(links[0])
            elif kind.startswith("APPLIED") and file:
                files.update(dict.fromkeys(links[2:], file))
            elif file:
                files.setdefault(number, file)
        _check_tree(path, below)
        for definition, version in owners.items():
            if owners.get(version) in names:
                self.names[definition] = names[owners[version]]
                reached = [definition, version, owners[version]]
                for _ in range(3):
                    reached = list(
                        dict.fromkeys([*reached, *(to for at in reached for to in documents.get(at, ()))])
                    )
                found = [files[each] for each in reached if each in files]
                if found and definition not in below:
                    self.files[definition] = max(found, key=lambda name: name.lower().endswith(SUFFIXES))

    def staged(self) -> str:
        """The text for Open CASCADE. Each instance is named `@` and its product's number, not `NAUO3`.

        No slash is left in it, so it can name no file outside the empty folder that it is put in.
        """

        def renamed(entity: re.Match[str]) -> str:
            links = _links(entity[3]) if entity[2] == _INSTANCE else []
            if len(links) < 2:
                return entity[0]
            return f"#{entity[1]}={_INSTANCE}('{entity[1]}','@{links[1]}','',#{links[0]},#{links[1]},$);"

        text = re.sub(
            r"/|\\\\(?!X)|\\X\\(?:2F|5C)", SLASH, _STRUCTURE.sub(renamed, self._text), flags=re.IGNORECASE
        )
        return re.sub(r"\\X[24]\\[0-9A-Fa-f]+", _without_coded_slashes, text).replace(";#", ";\n#")

    def metres(self) -> float:
        """The length unit that most of the file's geometry is in."""
        text, units = self._text, {}
        for found in re.finditer(r"LENGTH_UNIT\s*\(\s*\)", text):
            start = text.rfind(";", 0, found.start()) + 1
            statement = text[start : text.find(";", start)].upper().replace(" ", "")
            named = re.search(r"CONVERSION_BASED_UNIT\('(\w+)", statement)
            prefix = re.search(r"SI_UNIT\(([^,]+),", statement)
            size = next(
                (size for name, size in _NAMED_UNITS.items() if named and named[1].startswith(name)), None
            )
            units[statement.partition("=")[0]] = size or _PREFIXES.get(prefix[1] if prefix else "", 1e-3)
        contexts = "".join(re.findall(r"GLOBAL_UNIT_ASSIGNED_CONTEXT\s*\(([^)]*)\)", text))
        used = Counter(units[link] for link in re.findall(r"#\d+", contexts) if link in units)
        return used.most_common(1)[0][0] if used else 1e-3

    def rough_size(self) -> float:
        """The span of most of the file's points, which leaves out far-off construction geometry."""
        sample = 100_000
        starts = range(0, len(self._text), max(len(self._text) // 50, sample))
        rows = [row for start in starts for row in _POINT.findall(self._text, start, start + sample)]
        try:
            points = np.asarray_chkfinite(np.array(rows, dtype=float).reshape(-1, 3))
        except ValueError:
            raise DamagedError(
                "a CARTESIAN_POINT has a coordinate that is infinite or not a number"
            ) from None
        return float(np.ptp(np.percentile(points, (10, 90), axis=0), axis=0).max()) if len(points) else 0.0


def _statements(path: Path, data: bytes) -> str:
    """The file's text, unpacked if need be, without comments or line ends."""
    if data.startswith(b"\x1f\x8b"):
        packed, data = len(data), zlib.decompressobj(31).decompress(data, allowed_expansion(len(data)) + 1)
        check_expansion(path, packed, len(data))
    elif data.startswith(b"PK"):
        archive = Archive(path, data)
        data = archive.read(
            next((name for name in archive.names if name.endswith(SUFFIXES)), "ISO-10303.p21")
        )
    text = decode(data)
    lines = text.count("\n") + 1
    if "ISO-10303-21" not in text[:10_000].upper():
        raise DamagedError('it is not STEP, which begins "ISO-10303-21"')
    if "END-ISO-10303-21" not in text:
        raise DamagedError(f'it is cut short: line {lines:,} is its last, with no "END-ISO-10303-21"')
    return _COMMENT.sub(r"\1", text).replace("\n", "").strip()


def _links(arguments: str) -> list[str]:
    return re.findall(r"#(\d+)", _TEXT.sub("", arguments))


def _check_tree(path: Path, below: dict[str, list[str]]) -> None:
    """Refuse a tree past the limits before Open CASCADE spends hours on it."""
    totals: dict[str, tuple[int, int]] = {}

    def count(definition: str, depth: int) -> tuple[int, int]:
        limits.check_nesting(path, depth)
        if definition not in totals:
            inner = [count(child, depth + 1) for child in below.get(definition, ())] or [(1, -1)]
            totals[definition] = (sum(parts for parts, _ in inner), 1 + max(height for _, height in inner))
        return totals[definition]

    for top in below:
        parts, height = count(top, 0)
        limits.check_nesting(path, height)
        limits.check_count(path, parts, limits.MAX_PARTS, "parts")


def _without_coded_slashes(run: re.Match[str]) -> str:
    digits = re.findall("....", run[0][4:])
    return run[0][:4] + "".join("2215" if code.upper() in ("002F", "005C") else code for code in digits)


def _unquoted(text: str) -> str:
    def character(code: re.Match[str]) -> str:
        if code[1]:
            return bytes.fromhex(code[1]).decode("utf-16-be", "replace")
        return chr(int(code[2], 16)) if code[2] else chr(ord(code[3]) + 128) if code[3] else "\\"

    escapes = r"\\X2\\((?:[0-9A-Fa-f]{4})+)\\X0\\|\\X\\([0-9A-Fa-f]{2})|\\S\\([ -~])|\\\\"
    return re.sub(escapes, character, text[1:-1].replace("''", "'")).strip()
