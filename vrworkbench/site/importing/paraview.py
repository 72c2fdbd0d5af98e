"""ParaView's .pvx files, with or without their older Process elements."""

import re
from typing import Literal

from vrworkbench.site.importing.elements import Element
from vrworkbench.site.importing.room import FoundScreen, FoundViewer, FoundWindow, Room
from vrworkbench.site.model import Stereo
from vrworkbench.spatial.vectors import add, subtract, vector

_CORNERS = ("LowerLeft", "LowerRight", "UpperRight")
_STEREO: dict[str, Stereo | Literal["left", "right"]] = {
    "": "mono",
    "left": "left",
    "right": "right",
    "crystal eyes": "quad-buffer",
    "interlaced": "row-interleaved",
    "dresden": "column-interleaved",
    "checkerboard": "checkerboard",
    "splitviewporthorizontal": "side-by-side",
    "anaglyph": "anaglyph",
    "red-blue": "anaglyph",
}


def read_paraview(file: Element) -> Room:
    room = Room("ParaView", "m")
    # Each kind of server may list the same machines. The first that has screens, in this order, counts.
    ranks = {"server": 0, "render-server": 1}
    processes = sorted(file.all("process"), key=lambda process: ranks.get(process.get("type"), 2))
    drawing = [each for each in (*processes, file) if any(map(_has_corners, each.all("machine")))]
    process = next(iter(drawing), processes[0] if processes else file)
    for other in drawing[1:]:
        room.leave_out("the machines of another process", other.get("type"))
    shared = process.first("eyeseparation") or file.first("eyeseparation")
    own = {
        round(viewer.number("id")): viewer.number("eyeseparation")
        for group in {process: None, file: None}
        for viewers in group.all("independentviewers")
        for viewer in viewers.all("viewer")
        if {"id", "eyeseparation"} <= set(viewer.attributes)
    }
    separation = shared.number("value") if shared else None
    for number, machine in enumerate(process.all("machine"), 1):
        name = machine.get("name") or f"machine{number}"
        if not _has_corners(machine):
            room.leave_out("a machine with no corners", name)
            continue
        viewer = round(machine.number("viewerid", 0))
        room.viewers[str(viewer)] = FoundViewer(own.get(viewer, separation))
        room.screens.append(_screen(machine, name, str(viewer), room))
    room.viewers = dict(sorted(room.viewers.items(), key=lambda pair: int(pair[0])))
    return room


def _has_corners(machine: Element) -> bool:
    return any(corner.casefold() in machine.attributes for corner in _CORNERS)


def _screen(machine: Element, name: str, viewer: str, room: Room) -> FoundScreen:
    for corner in _CORNERS:
        if corner.casefold() not in machine.attributes:
            raise machine.error(f'"{name}" has no {corner}. Give {", ".join(_CORNERS)}.')
    lower_left, lower_right, upper_right = (
        vector(machine.numbers(machine.get(corner.casefold()), f'{corner} of "{name}"', 3))
        for corner in _CORNERS
    )
    display = re.search(r"DISPLAY=[^:\s]*(:[\d.]+)", machine.get("environment"))
    window = FoundWindow(name, border=machine.flag("showborders"), host=machine.get("name"))
    window.display = display[1] if display else ""
    if geometry := machine.get("geometry"):
        found = re.fullmatch(
            r"(\d{1,6})x(\d{1,6})(?:([-+]\d{1,6})([-+]\d{1,6}))?",
            geometry.replace(" ", "").replace("+-", "-"),
        )
        if not found:
            raise machine.error(
                f'Geometry "{geometry[:60]}" of "{name}" is mistyped. Write as in 1920x1080+0+0.'
            )
        window.size = (int(found[1]), int(found[2]))
        window.position = (int(found[3]), int(found[4])) if found[3] else None
    if machine.flag("fullscreen"):
        window.monitor = 1
    mode = machine.get("stereotype")
    if mode.casefold() not in _STEREO:
        room.leave_out(f'the stereo mode "{mode[:40]}" (it is mono now)', name)
    corners = (lower_left, lower_right, add(lower_left, subtract(upper_right, lower_right)))
    stereo = _STEREO.get(mode.casefold(), "mono")
    return FoundScreen(name, machine.place, corners, window, window.size, viewer=viewer, stereo=stereo)
