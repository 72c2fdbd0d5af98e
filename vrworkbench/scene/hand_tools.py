"""The library of hand tools: those that ship, a workshop's own, and a project's. Lengths are in metres."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Literal, get_args

import msgspec

from vrworkbench.files.folders import data_folder
from vrworkbench.files.settings import Settings, read_settings
from vrworkbench.scene.fasteners import DRIVE_KINDS, HEADS, Drive, DriveKind, size_text
from vrworkbench.spatial.units import METRES_PER_UNIT

FORMAT = 1
TOOLS_FILE = "tools.toml"
MAX_TOOLS = 10_000

ToolShape = Literal["socket", "ring", "open", "key", "driver"]
TOOL_SHAPES: tuple[ToolShape, ...] = get_args(ToolShape)

_BUILT_IN = Path(__file__).with_name("hand_tools.toml")
_LONGEST = 5.0
_WALL = 1.04  # the least width of a socket, in widths over its drive's corners
_REQUIRED = ("width", "height", "length")
_KEYS = (
    *("name", "shape", "drive", "sizes", *_REQUIRED),
    *("depth", "handle", "rise", "extensions", "swing", "tilt"),
)
# By how much a drive may be drawn off its tool's size. A blade has no one size of recess.
_FITS: dict[DriveKind, float] = {
    "hexagon": 1.1,
    "square": 1.1,
    "twelve-point": 1.1,
    "external star": 1.12,
    "hexagon socket": 1.15,
    "square socket": 1.2,
    "star": 1.2,
    "cross": 2.5,
    "slot": 3.0,
}


class Tool(msgspec.Struct, frozen=True):
    """Its origin is at its tip, on the fastener's axis. z points away from that, and x along a lever."""

    name: str
    shape: ToolShape
    drive: DriveKind
    size: float
    width: float  # across the end that meets the fastener
    height: float  # of that end along the axis: a socket, a ring, jaws, a key's leg or a blade
    length: float  # of the lever from the axis, or of a driver's handle
    depth: float  # how far it goes over or into a drive
    handle: float  # its thickness
    swing: float = 0.0  # the least turn that gets any further
    tilt: float = 0.0  # the most that it works off the axis
    rise: float = 0.0  # of a cranked ring's lever, or a socket's extension

    @property
    def is_reversible(self) -> bool:
        """An L-shaped key, of which either leg goes in."""
        return self.shape == "key" and self.handle == self.width


def tool_library(source: str | None = None) -> list[Tool]:
    """In order of preference: from beside the scene file, from the data folder, and those that ship."""
    tools: list[Tool] = []
    beside = [Path(source).parent] if source and Path(source).is_file() else []
    for path in (*(folder / TOOLS_FILE for folder in (*beside, data_folder())), _BUILT_IN):
        if path.is_file():
            file = read_settings(path).allow(("format", "unit", "only", "tool"))
            file.version(FORMAT)
            metres = METRES_PER_UNIT[file.choice("unit", METRES_PER_UNIT, "mm")]
            for table in file.tables("tool"):
                for tool in _read_set(table, metres):
                    tools.append(tool)
                    if len(tools) > MAX_TOOLS:
                        raise table.error(f"that makes over {MAX_TOOLS:,} tools, the limit. List fewer.")
            if file.flag("only", False):
                break
    return tools


def tools_for(drive: Drive, library: Sequence[Tool]) -> list[Tool]:
    """Those of the nearest size. In a cross or a slot, the next smaller blade works too."""
    of_kind = [
        tool for tool in library if tool.drive == drive.kind and (tool.shape == "open" or not drive.open_only)
    ]
    sizes = sorted({tool.size for tool in of_kind}, key=lambda size: (abs(math.log(size / drive.size)), size))
    sizes = [size for size in sizes if 1 / _FITS[drive.kind] <= size / drive.size <= _FITS[drive.kind]]
    if drive.kind in ("cross", "slot"):
        chosen = sizes[:1] + [size for size in sizes if size < sizes[0]][:1]
        return [tool for size in chosen for tool in of_kind if tool.size == size]
    fitting = [tool for tool in of_kind if sizes and abs(tool.size / sizes[0] - 1) < 0.01]
    # 3/4 in fits 19 mm, but is not what a fitter would be told to take.
    return sorted(fitting, key=lambda tool: abs(tool.size / sizes[0] - 1) > 1e-6)


def _read_set(table: Settings, metres: float) -> Iterator[Tool]:
    table.allow(_KEYS)
    name, shape, drive = (
        table.text("name"),
        table.choice("shape", TOOL_SHAPES),
        table.choice("drive", DRIVE_KINDS),
    )
    if shape != "driver" and (shape == "key") == (drive in HEADS):
        cure = '"socket", "ring", "open"' if drive in HEADS else '"key"'
        raise table.error(f'a "{shape}" does not fit a "{drive}". Use the shape {cure} or "driver".')
    if shape == "open" and drive not in ("hexagon", "square"):
        raise table.error(f'a "{drive}" has no flats for an "open" spanner. Use the shape "ring".')
    usual = {"key": 60, "driver": 0}.get(shape, 30) * (1.5 if "square" in drive else 1)
    swing = table.number("swing", 10 if shape == "socket" else usual, at_least=0, at_most=360)
    tilt = table.number("tilt", 0, at_least=0, at_most=45)
    given = table.values.get("extensions", [])
    count = len(given) if isinstance(given, list) else 1
    extensions = [each * metres for each in table.numbers("extensions", count, ())]
    if not all(shape == "socket" and 0 < each <= _LONGEST for each in extensions):
        raise table.error(f"extensions are for a socket, each above 0 and up to {_LONGEST:g} m long.")
    for label, size in _sizes(table, metres):
        width, height, length = (_dimension(table, key, size, metres) for key in _REQUIRED)
        if width < (least := round(_WALL * HEADS.get(drive, 0.0), 2)) * size:
            raise table.error(
                f"its width leaves no wall round a {drive} of {label}. Use over {least:g} times that."
            )
        usual = {"socket": 0.55 * height, "ring": height, "open": height}.get(shape, min(width, height) / 2)
        depth = min(_dimension(table, "depth", size, metres, usual), height)
        usual = {"driver": 0.025, "key": width}.get(shape, 0.06 * length)
        handle = _dimension(table, "handle", size, metres, usual)
        rise = _dimension(table, "rise", size, metres) if "rise" in table and shape == "ring" else 0.0
        tool = Tool(
            f"{label} {name}",
            *(shape, drive, size, width, height, length, depth, handle),
            swing=math.radians(swing),
            tilt=math.radians(tilt),
            rise=rise,
        )
        yield tool
        for each in extensions:
            yield msgspec.structs.replace(
                tool, name=f"{tool.name} on a {size_text(each)} extension", rise=each
            )


def _sizes(table: Settings, metres: float) -> Iterator[tuple[str, float]]:
    """Numbers, such text as "1 1/8 in", or a table of numbers by name."""
    given = table.values.get("sizes")
    if not given or not isinstance(given, list | dict):
        raise table.error('it needs sizes, such as sizes = [8, 10, "1/2 in"] or sizes = { T20 = 3.86 }.')
    for label, value in given.items() if isinstance(given, dict) else ((None, each) for each in given):
        size = value * metres if type(value) in (int, float) else math.nan
        if isinstance(value, str) and (found := re.fullmatch(r'([\d./ ]{1,20})(mm|in|")', value.strip())):
            with suppress(ValueError, ZeroDivisionError):
                size = float(sum(map(Fraction, found[1].split()))) * METRES_PER_UNIT.get(found[2], 0.0254)
        if not 1e-4 <= size <= _LONGEST:
            raise table.error(
                f'a size is {repr(value)[:40]}. Use a number or such text as "1/2 in", '
                f"from 0.1 mm to {_LONGEST:g} m."
            )
        yield label or (value.strip() if isinstance(value, str) else size_text(size, 2)), size


def _dimension(table: Settings, key: str, size: float, metres: float, default: float | None = None) -> float:
    """A number, or [a, b] for a times the size, plus b."""
    if default is not None and key not in table:
        return default
    times, plus = table.numbers(key, 2) if isinstance(table.values.get(key), list) else (0, table.number(key))
    found = times * size + plus * metres
    if not 1e-4 <= found <= _LONGEST:
        raise table.error(
            f"{key} comes to {found:g} m. Use 0.1 mm to {_LONGEST:g} m, and check the file's unit."
        )
    return found
