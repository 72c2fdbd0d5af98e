"""MinVR's configuration files."""

import math

from vrworkbench.site.importing.elements import MAX_DEPTH, Element
from vrworkbench.site.importing.minvr_index import Entry, build_index
from vrworkbench.site.importing.room import (
    NO_CORNERS,
    Corners,
    FoundScreen,
    FoundSensor,
    FoundViewer,
    FoundWindow,
    Room,
    view_corners,
)
from vrworkbench.site.model import Stereo
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import from_axes
from vrworkbench.spatial.units import METRES_PER_UNIT
from vrworkbench.spatial.vectors import ZERO, Vector, Y, Z, add, cross, length, subtract, unit, vector

CORNERS = ("BottomLeft", "BottomRight", "TopLeft", "TopRight")

_STEREO: dict[str, Stereo] = {
    "": "mono",
    "mono": "mono",
    "quadbuffered": "quad-buffer",
    "sidebyside": "side-by-side",
    "columninterlaced": "column-interleaved",
}
_OFF_AXIS, _WINDOW, _VIEWPORT = "VROffAxisProjectionNode", "VRGraphicsWindowNode", "VRViewportNode"


def read_minvr(file: Element, distance: float | None) -> Room:
    room = Room("MinVR", "ft")
    root, broken = build_index(file)
    for link in broken:
        room.leave_out("a link to what is not in this file", link.get("linknode") or link.get("linkcontent"))
    entries = list(root.walk())
    hosts = [entry for entry in entries if entry.element.get("hosttype")]
    nodes = [node for host in hosts for node in _projections(host, room)]
    if not any(_owner(node) for node in nodes):
        nodes += [entry for entry in entries if _owner(entry) is entry]
    _adopt_listed_children(entries)
    windows: dict[Entry, FoundWindow] = {}
    for node, name in zip(nodes, _names(nodes), strict=True):
        if corners := _corners(node, name, room, distance):
            room.screens.append(_screen(node, name, corners, windows, room))
    _read_devices(entries, room)
    return room


def _kind(entry: Entry) -> str:
    """Of a display node; nothing for any other element."""
    kind = entry.kind("displaynodetype")
    return kind if entry.element.get("displaynodetype") or kind.endswith("Node") else ""


def _owner(entry: Entry) -> Entry | None:
    """The element whose corners it has."""
    return next(
        (each for each in entry.chain() if any(key.casefold() in each.named for key in CORNERS)), None
    )


def _projections(host: Entry, room: Room) -> list[Entry]:
    """The leaves of a host's display graphs. A graph that is only there to be linked to is not run."""
    found, waiting = [], [child for child in reversed(host.children) if _kind(child)]
    while waiting:
        node = waiting.pop()
        children = [child for child in reversed(node.children) if _kind(child)]
        if _kind(node) in (_OFF_AXIS, "VRProjectionNode") or (not children and _owner(node)):
            found.append(node)
        elif children:
            waiting += children
        else:
            room.leave_out(f"a {_kind(node)[:40]}, which has no flat screen's corners", host.name)
    return found or [entry for entry in host.walk() if _owner(entry) is entry]


def _adopt_listed_children(entries: list[Entry]) -> None:
    """Older files name a node's children instead of enclosing them."""
    for entry in entries:
        listed = entry.named.get("children")
        for name in listed.element.text.split(",") if listed else ():
            child, around = entry.find(name.strip()), list(entry.chain())
            if child and child.parent in around[1:] and child not in around and len(around) < MAX_DEPTH:
                child.parent = entry


def _names(nodes: list[Entry]) -> list[str]:
    """For each, the name of whichever element around it tells the screens apart."""

    def around(node: Entry, *kinds: str) -> Entry:
        return next((each for each in node.chain() if _kind(each) in kinds), node)

    owners = [_owner(node) or node for node in nodes]
    choices = [
        [around(owner, _VIEWPORT, _WINDOW).name for owner in owners],
        [owner.name for owner in owners],
        [next((each for each in node.chain() if each.element.get("hosttype")), node).name for node in nodes],
    ]
    return max(choices, key=lambda names: len(set(names)))


def _corners(node: Entry, name: str, room: Room, distance: float | None) -> Corners | None:
    if _kind(node) == "VRProjectionNode":
        return _field_of_view(node, name, room, distance)
    given = [vector(values) if (values := node.numbers(corner, 3)) else None for corner in CORNERS]
    if given.count(None) == 4:
        room.leave_out("a projection whose corners are not in this file", name)
        return None
    if given.count(None) > 1:
        missing = [corner for corner, point in zip(CORNERS, given, strict=True) if point is None]
        raise (_owner(node) or node).element.error(f'"{name}" has no {" or ".join(missing)}. Add them.')
    # In this order, a corner is the sum of its neighbours less the one opposite.
    points = [point or ZERO for point in given]
    completed = [
        subtract(add(points[number ^ 1], points[number ^ 2]), points[3 - number]) for number in range(4)
    ]
    lower_left, lower_right, upper_left, upper_right = (
        point or otherwise for point, otherwise in zip(given, completed, strict=True)
    )
    if None not in given and math.dist(upper_right, completed[3]) > 0.005 * math.dist(
        lower_left, completed[3]
    ):
        room.notes.append(
            f'TopRight of "{name}" is {math.dist(upper_right, completed[3]):.3g} units from where its other '
            "corners put it. As in MinVR, those three are used"
        )
    return lower_left, lower_right, upper_left


def _field_of_view(node: Entry, name: str, room: Room, distance: float | None) -> Corners | None:
    wide, high = (node.number(f"FieldOfView{axis}") or 0 for axis in "XY")
    if not distance or not (0 < wide < 180 and 0 < high < 180):
        room.leave_out(NO_CORNERS, name)
        return None
    eye, centre, up = (node.numbers(f"LookAt{key}", 3) for key in ("Eye", "Center", "Up"))
    back = subtract(vector(eye), vector(centre)) if eye and centre else Z
    right = cross(vector(up or Y), back)
    if length(right) < 1e-9:
        raise node.element.error("LookAtEye, LookAtCenter and LookAtUp give no direction. Correct them.")
    pose = Pose(vector(eye or ZERO), from_axes(unit(right), unit(cross(back, right)), unit(back)))
    room.notes.append(f'"{name}" is a field of view: its screen is put at a distance of {distance:g}')
    return view_corners(pose, distance, wide / 2, wide / 2, high / 2, high / 2)


def _rectangle(node: Entry) -> tuple[float, float, float, float]:
    x, y, width, height = (node.number(key) or 0.0 for key in ("XPos", "YPos", "Width", "Height"))
    return x, y, width, height


def _screen(
    node: Entry, name: str, corners: Corners, windows: dict[Entry, FoundWindow], room: Room
) -> FoundScreen:
    frame = next((each for each in node.chain() if _kind(each) == _WINDOW), node)
    viewport = next((each for each in node.chain() if _kind(each) == _VIEWPORT), None)
    x, y, width, height = _rectangle(frame)
    size = (width, height) if min(width, height) > 0 else None
    if frame not in windows:
        window = FoundWindow(frame.name if viewport else name, size, (x, y), frame.text("Border") != "0")
        window.monitor = 1 if frame.text("FullScreen") == "1" else None
        host = next((each for each in node.chain() if each.element.get("hosttype") == "VRClient"), None)
        window.host = node.text("HostIP") or ("localhost" if host else "")
        window.display = node.text("HostDisplay")
        windows[frame] = window
    mode = node.text("StereoFormat")
    if mode.casefold() not in _STEREO:
        room.leave_out(f'the stereo mode "{mode[:40]}" (it is mono now)', name)
    place = (_owner(node) or node).element.place
    screen = FoundScreen(name, place, corners, windows[frame], size, viewer=node.text("HeadTrackingEvent"))
    screen.stereo = _STEREO.get(mode.casefold(), "mono")
    if viewport and size:
        left, bottom, across, up = _rectangle(viewport)
        screen.pixels, screen.area = (
            (across, up),
            (left / width, bottom / height, across / width, up / height),
        )
    room.viewers.setdefault(screen.viewer, FoundViewer(node.number("EyeSeparation"), _head(node)))
    return screen


def _head(node: Entry) -> Vector | None:
    for key in ("HeadMatrix", "InitialHeadMatrix"):
        if matrix := node.numbers(key, 16):
            return _translation(matrix)
    eye = node.numbers("LookAtEye", 3)
    return vector(eye) if eye else None


def _translation(matrix: list[float]) -> Vector:
    """Files have been written by rows and by columns; only one of the two places is ever filled."""
    return add(vector(matrix[3:12:4]), vector(matrix[12:15]))


def _read_devices(entries: list[Entry], room: Room) -> None:
    for device in entries:
        kind = device.kind("inputdevicetype")
        if kind == "VRVRPNTrackerDevice":
            for number, event in enumerate(
                name.strip() for name in device.text("EventsToGenerate").split(",")
            ):
                wearer = f"{event}_Move" if f"{event}_Move" in room.viewers else None
                matrix = device.named.get(event.casefold(), device).numbers("PropToTracker", 16)
                offset = _translation(matrix) if matrix else ZERO
                room.sensors.append(FoundSensor(event, device.text("VRPNDeviceName"), number, wearer, offset))
            if (matrix := device.numbers("DeviceToRoom", 16)) and matrix != [
                float(n % 5 == 0) for n in range(16)
            ]:
                room.leave_out("a tracker's placement (measure it with `vrworkbench calibrate`)", device.name)
        elif kind.endswith("Device"):
            room.leave_out("buttons, sticks and other input devices", device.name)
        if device.name.casefold() == "trackerunitstoroomunitsscale" and device.parent:
            factor = device.parent.number(device.name) or 1.0
            for name, metres in METRES_PER_UNIT.items():
                if name != "m" and abs(factor * metres - 1) < 0.01:
                    room.clue = (name, f"its tracker's scale is {factor:g}")
